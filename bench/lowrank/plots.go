package main

func draw(name, title, x, y string, curves []*curve) {}
