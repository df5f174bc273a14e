package child

import "syscall"

func newFamily() (*session, error) { return newSession(&syscall.SysProcAttr{Setsid: true}) }
