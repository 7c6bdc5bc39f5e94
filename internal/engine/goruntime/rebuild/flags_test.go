package rebuild

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseKeepsWhatDecidesTheBinary(t *testing.T) {
	for _, c := range []struct {
		command, flags, packages string
		keeps                    bool
	}{
		{command: "test -v ./a ./b -race", flags: "-race=true", packages: "./a ./b"},
		{command: "test -run ./a --tags x ./b", flags: "-tags=x", packages: "./b"},
		{command: "test -ldflags -s -trimpath=false", flags: "-ldflags=-s -trimpath=false"},
		{command: "test -test.coverprofile c.out .", flags: "-cover=true", packages: "."},
		{command: "test . -update -race", flags: "-race=true", packages: "."},
		{command: "test . -seed 7 -race", flags: "-race=true", packages: "."},
		{command: "test . -args -race", packages: "."},
		{command: "test . -v word -race", packages: "."},
		{command: "test -o a.test -a -n -exec sudo", keeps: true},
		{command: "run -race ./tool run -tags x", flags: "-race=true", packages: "./tool"},
		{command: "run a.go b.go word c.go", packages: "a.go b.go"},
	} {
		words := strings.Fields(c.command)
		line := parse(words[1:], words[0] == "test")
		assert.Equal(t, c.flags, strings.Join(line.flags, " "), c.command)
		assert.Equal(t, c.packages, strings.Join(line.packages, " "), c.command)
		assert.Equal(t, c.keeps, line.keeps, c.command)
	}
}
