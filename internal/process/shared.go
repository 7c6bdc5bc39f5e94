package process

import (
	"os"
	"path/filepath"
	"unsafe"
)

// Shared is a value in memory that this process shares with the shim in its children.
type Shared[T any] struct {
	Value *T
	// Path is the file that a child maps.
	Path string

	pages []byte
}

// NewShared maps a new file in d that holds a zero T, which must have no pointers.
// The file's name starts with prefix.
func NewShared[T any](d *Dir, prefix string) (*Shared[T], error) {
	file, err := os.CreateTemp(d.path, prefix+"-")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size := int(unsafe.Sizeof(*new(T)))
	if err := file.Truncate(int64(size)); err != nil {
		return nil, err
	}
	if err := d.Own(filepath.Base(file.Name())); err != nil {
		return nil, err
	}
	pages, err := mapFile(file, size)
	if err != nil {
		return nil, err
	}
	return &Shared[T]{Value: (*T)(unsafe.Pointer(&pages[0])), Path: file.Name(), pages: pages}, nil
}

// Close unmaps the file. Value must not be used again.
func (s *Shared[T]) Close() error { return unmap(s.pages) }
