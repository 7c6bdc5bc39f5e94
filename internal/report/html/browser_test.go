package html

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/trace"
)

const (
	hostileName  = `<img src=x onerror=alert(1)>`
	hostileError = `</script><img src=y onerror=alert(2)>`
	// browserTimeout only keeps a hung browser from hanging the suite.
	browserTimeout = 4 * time.Minute
)

// A browser is one tab. Its problems are what it did that a report must not make it do.
type browser struct {
	tab      context.Context
	mutex    sync.Mutex
	problems []string
	opened   string
}

func findChromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err == nil {
			return path
		}
	}
	require.Empty(t, os.Getenv("CI"), "Chromium is not installed")
	t.Skip("Chromium is not installed. To get it: apt-get install chromium")
	return ""
}

func startBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)), chromedp.WSURLReadTimeout(browserTimeout),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), browserTimeout)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	// A newer Chromium sends events that chromedp cannot read and that do not matter here.
	tab, closeTab := chromedp.NewContext(ctx, chromedp.WithErrorf(func(string, ...any) {}),
		chromedp.WithBrowserOption(chromedp.WithDialTimeout(browserTimeout)))
	t.Cleanup(func() {
		assert.NoError(t, chromedp.Cancel(tab))
		closeTab()
	})
	b := &browser{tab: tab}
	chromedp.ListenTarget(tab, b.watch)
	return b
}

func (b *browser) watch(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Request.URL != b.opened {
			b.problems = append(b.problems, "request: "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		b.problems = append(b.problems, "exception: "+e.ExceptionDetails.Error())
	case *runtime.EventConsoleAPICalled:
		b.problems = append(b.problems, "console: "+string(e.Type))
	case *log.EventEntryAdded:
		if e.Entry.Level == log.LevelError {
			b.problems = append(b.problems, "error: "+e.Entry.Text)
		}
	case *cdppage.EventJavascriptDialogOpening:
		b.problems = append(b.problems, "dialog: "+e.Message)
		go func() { _ = chromedp.Run(b.tab, cdppage.HandleJavaScriptDialog(false)) }()
	}
}

// drain returns the problems since it was last called.
func (b *browser) drain() []string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	seen := b.problems
	b.problems = nil
	return seen
}

func (b *browser) do(t *testing.T, actions ...chromedp.Action) {
	t.Helper()
	require.NoError(t, chromedp.Run(b.tab, actions...))
}

func (b *browser) load(t *testing.T, page string, width int64) {
	path := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(path, []byte(page), 0o600))
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
	b.mutex.Lock()
	b.opened = address
	b.mutex.Unlock()
	b.do(t, chromedp.EmulateViewport(width, 1000), chromedp.Navigate(address))
}

func (b *browser) open(t *testing.T, f *search.Finding, width int64) {
	b.load(t, render(t, f), width)
	t.Cleanup(func() { assert.Empty(t, b.drain()) })
}

func ask[T any](t *testing.T, b *browser, script string) (answer T) {
	t.Helper()
	b.do(t, chromedp.Evaluate(script, &answer))
	return answer
}

func (b *browser) text(t *testing.T, selector string) string {
	return ask[string](t, b, fmt.Sprintf(`document.querySelector(%q).textContent`, selector))
}

// pointAt moves the mouse to the middle of an element, and returns where that is.
func (b *browser) pointAt(t *testing.T, selector string) (x, y float64) {
	at := ask[[2]float64](t, b, fmt.Sprintf(`{
		const element = document.querySelector(%q);
		element.scrollIntoView({block: 'center'});
		const box = element.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2] }`, selector))
	b.do(t, chromedp.MouseEvent(input.MouseMoved, at[0], at[1]))
	return at[0], at[1]
}

func (b *browser) click(t *testing.T, selector string) {
	b.do(t, chromedp.MouseClickXY(b.pointAt(t, selector)))
}

// span is how many nanoseconds the timeline shows.
func (b *browser) span(t *testing.T) float64 {
	return ask[float64](t, b, `{ const d = document.getElementById('chart').dataset; d.to - d.from }`)
}

const stepsInSight = `{
	const chart = document.getElementById('chart').getBoundingClientRect();
	[...document.querySelectorAll('#chart [data-step]')].map(e => e.getBoundingClientRect())
		.filter(r => r.left >= chart.left && r.right <= chart.right && r.bottom <= chart.bottom).length }`

const scrollsSideways = `document.documentElement.scrollWidth > document.documentElement.clientWidth`

func TestInABrowser(t *testing.T) {
	b := startBrowser(t)
	lost := findings(t, sample(t, "pause-loses-update"))[checker.Data]

	t.Run("the watch sees each kind of problem", func(t *testing.T) {
		b.load(t, hostileName+`<script>console.error('x'); missing()</script>`, 800)
		seen := strings.Join(b.drain(), "\n")
		for _, kind := range []string{"request: ", "console: error", "exception: ", "dialog: 1"} {
			assert.Contains(t, seen, kind)
		}
	})
	t.Run("it opens on the witness", func(t *testing.T) {
		long := findings(t, turns(2000, 30, 500, ""))[checker.Exclusion]
		lease := findings(t, sample(t, "stale-release"))[checker.Lease]
		deadline := findings(t, sample(t, "call-never-returns"))[checker.Deadline]
		for _, f := range []*search.Finding{lost, long, lease, deadline} {
			for _, width := range []int64{1280, 360} {
				b.open(t, f, width)
				assert.Equal(t, f.Summary, b.text(t, "#story"))
				assert.Equal(t, len(f.Witness), ask[int](t, b, stepsInSight), "%s at %d", f.Property, width)
				assert.False(t, ask[bool](t, b, scrollsSideways), "%s at %d", f.Property, width)
			}
		}
	})
	t.Run("it zooms", func(t *testing.T) { testZoom(t, b, lost) })
	t.Run("it gives details", func(t *testing.T) { testDetails(t, b, *lost) })
	t.Run("it follows the dark scheme", func(t *testing.T) {
		b.open(t, lost, 1280)
		ground := func(scheme string) string {
			b.do(t, emulation.SetEmulatedMedia().WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}))
			return ask[string](t, b, `getComputedStyle(document.body).backgroundColor`)
		}
		assert.NotEqual(t, ground("dark"), ground("light"))
	})
	t.Run("names stay text", func(t *testing.T) { testHostileText(t, b) })
}

func testZoom(t *testing.T, b *browser, f *search.Finding) {
	b.open(t, f, 1280)
	b.click(t, "#to-scale")
	whole := b.span(t)
	b.click(t, "#zoom-in")
	assert.InEpsilon(t, whole/2, b.span(t), 1e-6)
	assert.Less(t, ask[int](t, b, stepsInSight), len(f.Witness))
	b.do(t, chromedp.Focus("#chart", chromedp.ByQuery), chromedp.KeyEvent("+"))
	assert.InEpsilon(t, whole/4, b.span(t), 1e-6)
	b.do(t, chromedp.KeyEvent("0"))
	assert.InEpsilon(t, whole, b.span(t), 1e-6)
}

func testDetails(t *testing.T, b *browser, f search.Finding) {
	first := f.History.Ops[f.Witness[0]]
	f.Trace.Messages = []trace.Message{{Node: first.Client, Server: "redis", Sent: first.Call, Arrived: first.Return, Line: trace.Line{Text: "SET lock NX"}}}
	b.open(t, &f, 1280)
	b.pointAt(t, "#chart .stale .target")
	b.do(t, chromedp.WaitVisible("#tip", chromedp.ByQuery))
	assert.Contains(t, b.text(t, "#tip"), "its lease is over")
	b.click(t, "#chart .lost .target")
	assert.Contains(t, b.text(t, "#details"), "lost update: A overwrites B")
	b.click(t, `#steps [data-step="2"]`)
	b.do(t, chromedp.Focus("#chart", chromedp.ByQuery), chromedp.KeyEvent("p"))
	assert.Regexp(t, "A was granted the lock.*SET lock NX", b.text(t, "#details"))
	b.do(t, chromedp.KeyEvent(kb.ArrowRight))
	assert.Contains(t, b.text(t, "#tip"), "A believes that it holds the lock")
}

// hoverAll hovers over each operation of porcupine's view, and returns its tooltips.
const hoverAll = `{
	const view = document.querySelector('iframe').contentDocument;
	[...view.querySelectorAll('.target-rect')].map(target => {
		for (const type of ['mouseover', 'mousemove']) target.dispatchEvent(new MouseEvent(type));
		return view.querySelector('img') ? 'an image' : view.querySelector('.tooltip').textContent;
	}) }`

func testHostileText(t *testing.T, b *browser) {
	h := sample(t, "pause-loses-update")
	h.Protocol, h.Damage = hostileError, hostileError
	for i := range h.Ops {
		op := &h.Ops[i]
		if op.Client == "A" {
			op.Client = hostileName
		}
		op.Error, op.Text = hostileError, hostileError
		if op.Kind != history.Fault {
			op.Lock = hostileError
		}
	}
	f := findings(t, h)[checker.Exclusion]
	f.Log = []string{hostileError}
	f.Trace.Messages = []trace.Message{{Node: hostileName, Server: hostileError, Sent: h.Ops[f.Witness[0]].Call, Line: trace.Line{Text: hostileError}}}
	b.open(t, f, 1280)
	b.click(t, `#steps [data-step="1"]`)
	b.pointAt(t, `#chart [data-step="1"]`)
	b.do(t, chromedp.WaitVisible("#tip", chromedp.ByQuery))
	for _, selector := range []string{"#story", "#steps", "#chart", "#tip", "#details table"} {
		assert.Contains(t, b.text(t, selector), hostileName, selector)
	}
	assert.Contains(t, b.text(t, "#details"), "Error: "+hostileError)
	assert.Zero(t, ask[int](t, b, `document.images.length`))

	b.click(t, "#porcupine summary")
	const view = `document.querySelector('iframe').contentDocument`
	b.do(t, chromedp.Poll(`Boolean(`+view+`.querySelector('.tooltip'))`, nil, chromedp.WithPollingTimeout(browserTimeout)))
	assert.Contains(t, ask[string](t, b, view+`.querySelector('#canvas').textContent`), hostileName+" starts believing")
	tips := ask[[]string](t, b, hoverAll)
	assert.NotContains(t, tips, "an image")
	assert.Contains(t, strings.Join(tips, "\n"), hostileName, "no state names the client")
}
