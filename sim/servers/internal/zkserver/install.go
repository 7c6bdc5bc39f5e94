package zkserver

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

// homeVariable may name ZooKeeper's folder or its jar.
const homeVariable = "LOCKSIM_ZOOKEEPER"

const installAdvice = "sudo apt-get install libzookeeper-java default-jdk-headless, " +
	"or unpack Apache's binary release and set " + homeVariable + " to its folder"

var (
	usualHomes = []string{
		"/usr/share/java/zookeeper.jar",
		"/opt/zookeeper",
		"/usr/local/zookeeper",
		"/opt/homebrew/opt/zookeeper/libexec",
		"/usr/local/opt/zookeeper/libexec",
	}
	// extraJars are those that Debian's manifest leaves out: a logger, and the parts of Netty that TLS needs.
	extraJars   = []string{"slf4j-simple.jar", "netty-codec.jar", "netty-resolver.jar", "netty-transport-native-unix-common.jar"}
	javaProgram = process.Program{
		Server:  name,
		Name:    "java",
		Env:     "LOCKSIM_JAVA",
		Places:  []string{"/usr/lib/jvm/*/bin", "/opt/homebrew/opt/openjdk/bin"},
		Install: installAdvice,
	}
	versionLine = regexp.MustCompile(`(?m)^version=(\S+)`)
)

// An installation is a ZooKeeper release and the Java that runs it.
type installation struct {
	release     string
	jars        []string
	java, javac string
}

// findInstallation needs a Java compiler only for simulated time.
func findInstallation(wall bool) (in installation, err error) {
	in.java, err = javaProgram.Find()
	noJava, ok := errors.AsType[*driver.MissingError](err)
	if ok {
		return in, missing(noJava.Cause)
	}
	if err != nil {
		return in, err
	}
	in.java, err = filepath.EvalSymlinks(in.java)
	if err != nil {
		return in, err
	}
	in.release, in.jars, err = findJars()
	if err != nil || wall {
		return in, err
	}
	// Only the compiler beside it is sure to write classes that this Java can load.
	in.javac = filepath.Join(filepath.Dir(in.java), "javac")
	if _, err := os.Stat(in.javac); err != nil {
		return in, missing("simulated time needs a JDK, and there is no javac beside " + in.java)
	}
	return in, nil
}

func findJars() (release string, jars []string, err error) {
	homes, cause := usualHomes, "ZooKeeper is not installed"
	home := os.Getenv(homeVariable)
	if home != "" {
		homes = []string{home}
		cause = fmt.Sprintf("%s is %q, which is neither ZooKeeper's jar nor a folder that holds it", homeVariable, home)
	}
	for _, home := range homes {
		release, jars = jarsAt(home)
		if release != "" {
			return release, jars, nil
		}
	}
	return "", nil, missing(cause)
}

// missing says that part of the installation is not there. The error is Named if
// the user has set the variable for ZooKeeper or the one for Java.
func missing(cause string) *driver.MissingError {
	named := os.Getenv(homeVariable) != "" || os.Getenv(javaProgram.Env) != ""
	return &driver.MissingError{Server: name, Cause: cause, Install: installAdvice, Named: named}
}

// refuse says that the installation is there, and cannot be used.
func refuse(cause string) error {
	err := missing(cause)
	err.Refused = true
	return err
}

// jarsAt reads Apache's layout, which is a folder of jars, or Debian's, where
// one jar's manifest names all the others except extraJars.
func jarsAt(home string) (release string, jars []string) {
	home, err := filepath.Abs(home)
	if err != nil {
		return "", nil
	}
	if strings.HasSuffix(home, ".jar") {
		jars = []string{home}
		for _, jar := range extraJars {
			jars = append(jars, filepath.Join(filepath.Dir(home), jar))
		}
	} else {
		jars = slices.Concat(jarsIn(home), jarsIn(filepath.Join(home, "lib")))
	}
	for _, jar := range jars {
		release = releaseOf(jar)
		if release != "" {
			return release, jars
		}
	}
	return "", nil
}

// releaseOf returns "" for any file but the server's own jar.
func releaseOf(jar string) string {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return ""
	}
	defer archive.Close()
	properties, _ := fs.ReadFile(archive, "META-INF/maven/org.apache.zookeeper/zookeeper/pom.properties")
	m := versionLine.FindSubmatch(properties)
	if m != nil {
		return string(m[1])
	}
	return ""
}

func jarsIn(folder string) (jars []string) {
	entries, _ := os.ReadDir(folder)
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), ".jar") {
			jars = append(jars, filepath.Join(folder, e.Name()))
		}
	}
	return jars
}

func (in installation) classPath(first ...string) string {
	return strings.Join(slices.Concat(first, in.jars), string(filepath.ListSeparator))
}
