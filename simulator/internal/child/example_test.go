package child

import (
	"context"
	"fmt"
	"os"
	"strings"
)

func ExampleRun() {
	fmt.Println(Run(context.Background(), "sort", strings.NewReader("b\na\n"), os.Stdout, os.Stderr))
	// Output:
	// a
	// b
	// <nil>
}
