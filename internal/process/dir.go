package process

import (
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
)

// A Dir is a private temporary folder whose path is short enough for a unix
// socket. The folder is removed when this process ends, however it ends.
type Dir struct {
	path  string
	owner *account // nil for our own user
}

type account struct{ uid, gid int }

// NewDir makes a folder. If we are root and users are named, the first of them
// that exists, or else "nobody", owns the folder and runs its processes.
//
// The first call in a process must be made outside any bubble.
func NewDir(users ...string) (*Dir, error) { return makeDir(false, users) }

// NewMemoryDir is NewDir for a few small files that each case makes anew. They are kept in memory, on Linux and unless
// the user has set TMPDIR. A container has little room there, and may run no code from it.
func NewMemoryDir() (*Dir, error) { return makeDir(true, nil) }

func makeDir(preferMemory bool, users []string) (*Dir, error) {
	d := &Dir{}
	var err error
	if len(users) > 0 && os.Geteuid() == 0 {
		d.owner, err = lookUpUser(append(slices.Clone(users), "nobody"))
		if err != nil {
			return nil, err
		}
	}
	d.path, err = children.newFolder(preferMemory)
	if err != nil {
		return nil, fmt.Errorf("making a temporary folder: %w", err)
	}
	return d, d.Own(".")
}

func lookUpUser(names []string) (*account, error) {
	for _, name := range names {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.Atoi(u.Uid)
		gid, gidErr := strconv.Atoi(u.Gid)
		if uidErr == nil && gidErr == nil {
			return &account{uid, gid}, nil
		}
	}
	return nil, fmt.Errorf("the server will not run as root, and none of the users %q exists", names)
}

// Path returns the absolute path of the folder, or of a name inside it.
func (d *Dir) Path(name ...string) string {
	return filepath.Join(append([]string{d.path}, name...)...)
}

// Own gives name, and everything under it, to the folder's user.
func (d *Dir) Own(name string) error {
	if d.owner == nil {
		return nil
	}
	return filepath.WalkDir(d.Path(name), func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, d.owner.uid, d.owner.gid)
	})
}

// WriteFile writes a file that the folder's user owns.
func (d *Dir) WriteFile(name string, data []byte) error {
	if err := os.WriteFile(d.Path(name), data, 0o600); err != nil {
		return err
	}
	return d.Own(name)
}

// CopyIn copies the folder from, such as one that CachedBuild returned, to name,
// which only the folder's user may then enter.
func (d *Dir) CopyIn(name, from string) error {
	if err := os.Mkdir(d.Path(name), 0o700); err != nil {
		return err
	}
	if err := os.CopyFS(d.Path(name), os.DirFS(from)); err != nil {
		return err
	}
	return d.Own(name)
}

// Remove stops the folder's processes and deletes it.
func (d *Dir) Remove() error {
	for _, p := range children.list() {
		if p.dir == d {
			p.Stop()
		}
	}
	return os.RemoveAll(d.path)
}
