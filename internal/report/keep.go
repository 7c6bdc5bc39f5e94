package report

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/locksim/locksim/history"
)

// Keep writes data as name+ext in dir. If another file has that name it tries
// name-2+ext and so on, so the same data always lands in the same file.
func Keep(dir, name, ext string, data []byte) (string, error) {
	stem, made, err := claim(filepath.Join(dir, name), []string{ext}, data, "")
	if err == nil && made {
		err = fill(stem+ext, data)
	}
	if err != nil {
		return "", err
	}
	return stem + ext, nil
}

// KeepHistory is Keep for a history.
func KeepHistory(dir, name string, h history.History) (string, error) {
	data, err := encode(h)
	if err != nil {
		return "", err
	}
	return Keep(dir, name, historyExt, data)
}

func encode(h history.History) ([]byte, error) {
	var out bytes.Buffer
	err := history.Encode(&out, h)
	return out.Bytes(), err
}

// claim picks a stem, which is a path with no extension, for a set of files with the
// extensions exts. data is what the first of those files is to contain. The stem is
// the first of base, base-2, base-3 and so on of which one of these is true:
//
//   - It is own, which the caller claimed before.
//   - Its first file contains data already. Only in this case is made false.
//   - It has no file with any of exts. claim then makes the first file, empty, so
//     that no other process picks the same stem.
func claim(base string, exts []string, data []byte, own string) (stem string, made bool, err error) {
	if err := os.MkdirAll(filepath.Dir(base), 0o777); err != nil {
		return "", false, err
	}
	for n, stem := 2, base; ; n, stem = n+1, fmt.Sprintf("%s-%d", base, n) {
		switch {
		case stem == own:
			return stem, true, nil
		case contains(stem+exts[0], data):
			return stem, false, nil
		case slices.ContainsFunc(exts, func(ext string) bool { return exists(stem + ext) }):
			continue
		}
		file, err := create(stem + exts[0])
		if err == nil {
			return stem, true, file.Close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", false, err
		}
	}
}

func contains(path string, data []byte) bool {
	info, err := os.Stat(path)
	if err != nil || info.Size() != int64(len(data)) {
		return false
	}
	there, err := os.ReadFile(path)
	return err == nil && bytes.Equal(there, data)
}

// fill writes a file that has been claimed, and gives the name up if it cannot.
func fill(path string, data []byte) error {
	err := Write(path, data)
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}
