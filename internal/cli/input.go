package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/locksim/locksim/internal/search"
)

// inputName is what messages call the file at path.
func inputName(path string) string {
	if path == "-" {
		return "stdin"
	}
	return path
}

// readInput decodes the file at path, or stdin if path is "-". Its errors name the file. It
// returns as soon as ctx ends. Opening or reading a pipe cannot be interrupted, so
// the goroutine that reads is left to go on until the process ends.
func readInput[T any](ctx context.Context, path string, stdin io.Reader, decode func(io.Reader) (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		done <- withInput(path, stdin, func(in io.Reader) (err error) {
			value, err = decode(in)
			return err
		})
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, undecided(fmt.Errorf("could not decide: %w while reading %s", search.ErrInterrupted, inputName(path)))
	}
}

func withInput(path string, in io.Reader, read func(io.Reader) error) error {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	if err := read(in); err != nil {
		return fmt.Errorf("%s: %w", inputName(path), err)
	}
	return nil
}
