package zkserver

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/locksim/locksim/internal/process"
)

//go:embed java
var sources embed.FS

// compileLauncher returns the folder, in the user's cache, of the launcher's classes.
func compileLauncher(in installation) (string, error) {
	files, _ := fs.Glob(sources, "java/*.java")
	more, _ := fs.Glob(sources, "java/locksim/*.java")
	files = append(files, more...)
	inputs := []string{in.javac, in.release, in.classPath()}
	for _, file := range files {
		text, _ := sources.ReadFile(file)
		inputs = append(inputs, string(text))
	}
	return process.CachedBuild(name, inputs, func(dir string) error {
		if err := os.CopyFS(dir, sources); err != nil {
			return err
		}
		args := []string{"-J-XX:TieredStopAtLevel=1", "-J-XX:-UsePerfData", "-proc:none", "-nowarn"}
		args = append(args, "-cp", in.classPath(), "-d", dir)
		for _, file := range files {
			args = append(args, filepath.Join(dir, file))
		}
		if _, err := process.Output(in.javac, args...); err != nil {
			return fmt.Errorf("the launcher does not compile against ZooKeeper %s "+
				"(it needs Java 11 or later; the wall clock needs no launcher): %w", in.release, err)
		}
		return nil
	})
}
