package html

import (
	"context"
	"encoding/json"
	"os"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
)

// A chromium is a tab of Chromium, driven by its DevTools protocol.
type chromium struct{ tab context.Context }

func startChromium(t testing.TB, w *watch) driver {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findBrowser(t, "chromium", "chromium-browser", "google-chrome")), chromedp.WSURLReadTimeout(browserTimeout),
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
	c := &chromium{tab}
	chromedp.ListenTarget(tab, func(event any) { c.hear(event, w) })
	return c
}

func (c *chromium) hear(event any, w *watch) {
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		w.request(e.Request.URL)
	case *runtime.EventExceptionThrown:
		w.problem("exception: " + e.ExceptionDetails.Error())
	case *runtime.EventConsoleAPICalled:
		w.problem("console: " + string(e.Type))
	case *log.EventEntryAdded:
		if e.Entry.Level == log.LevelError {
			w.problem("error: " + e.Entry.Text)
		}
	case *cdppage.EventJavascriptDialogOpening:
		w.problem("dialog: " + e.Message)
		go func() { _ = chromedp.Run(c.tab, cdppage.HandleJavaScriptDialog(false)) }()
	}
}

func (c *chromium) navigate(address string, width, height int64) error {
	return chromedp.Run(c.tab, chromedp.EmulateViewport(width, height), chromedp.Navigate(address))
}

func (c *chromium) evaluate(script string) (answer json.RawMessage, err error) {
	awaited := func(p *runtime.EvaluateParams) *runtime.EvaluateParams { return p.WithAwaitPromise(true) }
	err = chromedp.Run(c.tab, chromedp.Evaluate(script, &answer, awaited))
	return answer, err
}

func (c *chromium) point(g gesture, x, y float64) error {
	switch g {
	case hover:
		return chromedp.Run(c.tab, chromedp.MouseEvent(input.MouseMoved, x, y))
	case click:
		return chromedp.Run(c.tab, chromedp.MouseClickXY(x, y))
	}
	return chromedp.Run(c.tab, input.DispatchTouchEvent(input.TouchStart, []*input.TouchPoint{{X: x, Y: y}}),
		input.DispatchTouchEvent(input.TouchEnd, []*input.TouchPoint{}))
}

func (c *chromium) press(key string) error {
	named := map[string]string{"ArrowRight": kb.ArrowRight, "Enter": kb.Enter}
	if named[key] != "" {
		key = named[key]
	}
	return chromedp.Run(c.tab, chromedp.KeyEvent(key))
}

func (c *chromium) prefer(scheme string) error {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	return chromedp.Run(c.tab, emulation.SetEmulatedMedia().WithFeatures(features))
}
