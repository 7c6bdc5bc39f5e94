package main

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/report"
)

// program is how the user can call simrun again.
func program() cli.Program {
	name := os.Args[0]
	switch {
	case strings.Contains(name, "go-build"): // the binary that go run builds does not last
		pkg := mainPackage()
		return cli.Program{Here: []string{"go", "run", pkg}, Anywhere: []string{"go", "run", "-C", report.Absolute("."), pkg}}
	case name == filepath.Base(name): // the shell found it in PATH
		return cli.Program{Here: []string{name}, Anywhere: []string{name}}
	}
	return cli.Program{Here: []string{name}, Anywhere: []string{report.Absolute(name)}}
}

// mainPackage names simrun to go run, in the present folder.
func mainPackage() string {
	const inCheckout = "./cmd/simrun"
	info, known := debug.ReadBuildInfo()
	_, err := os.Stat(inCheckout)
	switch {
	case err == nil || !known:
		return inCheckout
	case info.Main.Sum != "": // it was downloaded
		return info.Path + "@" + info.Main.Version
	}
	return info.Path
}
