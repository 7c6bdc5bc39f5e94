package redis

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
)

// syncedName is the file in which the shim's member.c notes each fsync.
const syncedName = "synced"

// loseData takes from a node that has been killed what would not outlast that. With forget it has lost
// power too. Unless the user has said what it writes to disk, it keeps its data only in a case that expects that.
func (n *node) loseData(forget bool) error {
	g := n.group
	keepsAll := !forget && (g.durable || g.settings.ownPersistence())
	if keepsAll {
		return nil
	}
	synced, err := n.syncedSizes()
	if err != nil {
		return err
	}
	return filepath.WalkDir(n.dir.Path(dataFolder), func(path string, d fs.DirEntry, err error) error {
		extension := filepath.Ext(path)
		switch {
		case err != nil || !slices.Contains([]string{".rdb", ".aof", ".manifest"}, extension):
			return err
		case !g.settings.ownPersistence():
			return os.Remove(path)
		case extension != ".aof": // Redis syncs the others before it gives them their names
			return nil
		}
		file, err := d.Info()
		if err != nil {
			return err
		}
		return os.Truncate(path, min(file.Size(), synced[inodeOf(file)]))
	})
}

// syncedSizes returns the size that each of a node's files had at its last fsync, by inode.
func (n *node) syncedSizes() (map[uint64]int64, error) {
	notes, err := os.ReadFile(n.dir.Path(dataFolder, syncedName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	sizes := map[uint64]int64{}
	for note := range slices.Chunk(notes, 16) {
		sizes[binary.NativeEndian.Uint64(note)] = int64(binary.NativeEndian.Uint64(note[8:]))
	}
	return sizes, nil
}

// inodeOf reads a field that only some systems have. A group runs only on one that does.
func inodeOf(file fs.FileInfo) uint64 {
	return reflect.ValueOf(file.Sys()).Elem().FieldByName("Ino").Uint()
}
