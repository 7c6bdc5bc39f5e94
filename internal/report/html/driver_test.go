package html

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browserTimeout only keeps a hung browser from hanging the suite.
const browserTimeout = 10 * time.Minute

// The windows that pages are tried in.
const (
	phone        = 390
	desktop      = 1280
	windowHeight = 800
)

// A gesture is something that a pointer does at one point.
type gesture int

const (
	hover gesture = iota
	click
	tap
)

// A driver works one tab of one kind of browser.
type driver interface {
	navigate(address string, width, height int64) error
	// evaluate returns the value of an expression, or of the promise that it gives.
	evaluate(script string) (json.RawMessage, error)
	point(g gesture, x, y float64) error
	// press takes a character, "ArrowRight" or "Enter".
	press(key string) error
}

var browsers = []struct {
	name  string
	start func(testing.TB, *watch) driver
}{{"Chromium", startChromium}, {"Firefox", startFirefox}}

// findBrowser returns the first of some commands that is installed. The first is also the name of Debian's package.
func findBrowser(t testing.TB, commands ...string) string {
	for _, name := range commands {
		path, err := exec.LookPath(name)
		if err == nil {
			return path
		}
	}
	require.Empty(t, os.Getenv("CI"), "%s is not installed", commands[0])
	t.Skipf("%s is not installed. To get it: apt-get install %[1]s", commands[0])
	return ""
}

// A watch collects what a tab did that a report must not make it do.
type watch struct {
	mutex    sync.Mutex
	problems []string
}

func (w *watch) problem(what string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.problems = append(w.problems, what)
}

const pageName = "report.html"

func (w *watch) request(address string) {
	file, _, _ := strings.Cut(address, "#")
	isPage := strings.HasPrefix(file, "file:") && strings.HasSuffix(file, "/"+pageName)
	// Firefox reports the font of its own bullets, which is in its built-in style sheet.
	if !isPage && !strings.HasPrefix(file, "data:font/") {
		w.problem("request: " + address)
	}
}

// drain returns the problems since it was last called.
func (w *watch) drain() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	seen := w.problems
	w.problems = nil
	return seen
}

// A tab is a browser as one test uses it.
type tab struct {
	driver
	*watch
	t testing.TB
}

// save writes a page to a new file, and returns its address.
func save(t testing.TB, page string) string {
	path := filepath.Join(t.TempDir(), pageName)
	require.NoError(t, os.WriteFile(path, []byte(page), 0o600))
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}

func (b tab) visit(address string, width int64) {
	require.NoError(b.t, b.navigate(address, width, windowHeight))
	b.settle()
}

// open shows a page, which must cause no problem before the test ends.
func (b tab) open(page string, width int64) {
	b.t.Cleanup(func() { assert.Empty(b.t, b.drain()) })
	b.visit(save(b.t, page), width)
}

// ask runs the body of an async function, in which $ and $$ find one element and all, and returns its answer.
func ask[T any](b tab, body string, args ...any) (answer T) {
	b.t.Helper()
	const finders = `const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)];`
	encoded, err := json.Marshal(append([]any{}, args...))
	require.NoError(b.t, err)
	raw, err := b.evaluate(fmt.Sprintf("(async (...args) => { %s\n%s })(...%s)", finders, body, encoded))
	require.NoError(b.t, err)
	require.NoError(b.t, json.Unmarshal(raw, &answer))
	return answer
}

// settle waits until the page has drawn what it has been asked to.
func (b tab) settle() {
	ask[bool](b, `for (const _ of [1, 2]) await new Promise(requestAnimationFrame); return true`)
}

// await waits until a condition holds. The browser's timeout ends the wait if it never does.
func (b tab) await(condition string) {
	ask[bool](b, `while (!(`+condition+`)) await new Promise(requestAnimationFrame); return true`)
}

func (b tab) text(selector string) string {
	b.t.Helper()
	return ask[string](b, `return $$(args[0]).map(e => e.textContent).join('\n')`, selector)
}

func (b tab) count(selector string) int { return ask[int](b, `return $$(args[0]).length`, selector) }

// do makes a gesture at the middle of the visible part of an element, which it first scrolls to.
func (b tab) do(g gesture, selector string) {
	b.t.Helper()
	at := ask[[2]float64](b, `
		$(args[0]).scrollIntoView({block: 'center'});
		await new Promise(requestAnimationFrame);
		const box = $(args[0]).getBoundingClientRect();
		const frame = ($(args[0]).closest('#chart') ?? document.body).getBoundingClientRect();
		window.clicked = false;
		addEventListener('click', () => { window.clicked = true; }, {once: true});
		return [(Math.max(box.left, frame.left) + Math.min(box.right, frame.right)) / 2, box.y + box.height / 2]`, selector)
	require.NoError(b.t, b.point(g, at[0], at[1]))
	if g != hover {
		b.await(`window.clicked`) // a tap's click comes a little after the touch
	}
	b.settle()
}

// keys presses keys on an element.
func (b tab) keys(selector string, keys ...string) {
	ask[bool](b, `$(args[0]).focus(); return true`, selector)
	for _, key := range keys {
		require.NoError(b.t, b.press(key))
	}
	b.settle()
}

// inView reports whether the start of an element is in the window, with nothing over it.
func (b tab) inView(selector string) bool {
	return ask[bool](b, `
		const box = $(args[0]).getBoundingClientRect();
		const top = document.elementFromPoint(box.left + Math.min(box.width / 2, 8), box.top + Math.min(box.height / 2, 8));
		return box.width > 0 && $(args[0]).contains(top)`, selector)
}
