// Overlay writes the patch in the folder that it is given, and prints the file for go's -overlay.
// A release is built with it, because a released simrun has no go with which to rebuild itself.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/locksim/locksim/internal/engine/goruntime/rebuild"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: overlay FOLDER")
	}
	path, err := rebuild.WriteOverlay(context.Background(), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}
