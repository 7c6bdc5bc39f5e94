package html

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/search"
)

func TestInABrowser(t *testing.T) {
	tests := []struct {
		name string
		run  func(*testing.T, tab)
	}{
		{"the watch sees each kind of problem", testWatch},
		{"it opens on the story, with no label cut or overprinted", testLabels},
		{"a link opens its finding", testLinks},
		{"it zooms, and a picked step comes into view", testZoom},
		{"it gives details", testDetails},
		{"a tap shows the details in view", testTap},
		{"the sequence opens on the cause, and unfolds", testSequence},
		{"a long trace is drawn only as it is asked for", testLongTrace},
		{"a trace and a cause stay text", testHostileTrace},
		{"a history stays text", testHostileHistory},
	}
	for _, browser := range browsers {
		t.Run(browser.name, func(t *testing.T) {
			w := &watch{}
			d := browser.start(t, w)
			for _, test := range tests {
				t.Run(test.name, func(t *testing.T) { test.run(t, tab{d, w, t}) })
			}
			// Firefox takes its scheme only from its profile.
			if c, ok := d.(*chromium); ok {
				t.Run("it follows the dark scheme", func(t *testing.T) { testSchemes(t, tab{d, w, t}, c) })
			}
		})
	}
}

func lostUpdate(t *testing.T) *search.Finding {
	return findings(t, sample(t, "pause-loses-update"))[checker.Data]
}

func testWatch(t *testing.T, b tab) {
	b.visit(save(t, hostile+`<img src="data:,x"><script>console.error('x'); missing()</script>`), desktop)
	seen := strings.Join(b.drain(), "\n")
	for _, kind := range []string{"request: ", "console: error", "exception: ", "dialog: 1"} {
		assert.Contains(t, seen, kind)
	}
}

// misprints measures every piece of text in the pictures, and returns what is wrong with them.
func (b tab) misprints() []string {
	return ask[[]string](b, `
		const wrong = [];
		const check = (frame, elements) => {
			const edge = frame.getBoundingClientRect();
			const boxes = elements.flatMap(e => [...e.getClientRects()].map(at => ({text: e.textContent, at}))).filter(b => b.at.width > 0);
			boxes.forEach(({text, at}, n) => {
				if (at.left < edge.left - 1 || at.right > edge.right + 1 || at.top < edge.top - 1 || at.bottom > edge.bottom + 1) {
					wrong.push('cut: ' + text);
				}
				for (const other of boxes.slice(0, n)) {
					const wide = Math.min(at.right, other.at.right) - Math.max(at.left, other.at.left);
					const high = Math.min(at.bottom, other.at.bottom) - Math.max(at.top, other.at.top);
					if (wide > 1 && high > 2) wrong.push('overprinted: ' + text + ' and ' + other.text);
				}
			});
		};
		check($('#chart'), $$('#chart text:not(.step-number), #chart .step-disc'));
		check($('#parties'), $$('#parties span'));
		for (const row of $$('#events button')) check(row, [...row.children]);
		if ($$('#events button > *').some(e => e.getBoundingClientRect().left < $('#arrows').getBoundingClientRect().right)) {
			wrong.push('arrows cross the words');
		}
		if (document.documentElement.scrollWidth > document.documentElement.clientWidth) wrong.push('the page scrolls sideways');
		return wrong`)
}

func testLabels(t *testing.T, b tab) {
	for name, f := range map[string]*search.Finding{
		"a lost update": lostUpdate(t),
		"a long story":  findings(t, turns(2000, 30, 500, ""))[checker.Exclusion],
		"long names":    findings(t, turns(8, 3, 1, strings.Repeat("W", 55)))[checker.Data],
		"a hung call":   findings(t, sample(t, "call-never-returns"))[checker.Deadline],
		"a cluster":     withCluster(lateDelete(t, 3)[0], 30),
		"hostile text":  hostileFinding(t),
	} {
		for _, width := range []int64{desktop, phone} {
			about := fmt.Sprint(name, " at ", width)
			b.open(render(t, f), width)
			assert.Equal(t, f.Summary, b.text(".story:is(p)"), about)
			assert.GreaterOrEqual(t, b.count("#chart [data-step]"), len(f.Witness), about)
			assert.Empty(t, b.misprints(), about)
			for _, button := range []string{"#zoom-in", "#many", "#to-scale", "#all"} {
				ask[bool](b, `$(args[0]).click(); return true`, button)
				assert.Empty(t, b.misprints(), "%s, after %s", about, button)
			}
		}
	}
}

func testLinks(t *testing.T, b tab) {
	page := render(t, lateDelete(t, 3)...)
	const open = "article:not([hidden])"
	b.open(page, phone)
	assert.Equal(t, "stale-delete:release:DEL", b.text(open+" .id"))
	assert.Equal(t, 1, b.count(open+" #chart .message.cause"))
	b.do(tap, "#overview li:last-child a")
	b.await(`$('article').hidden`)
	assert.Equal(t, "exclusion:none", b.text(open+" .id"))
	assert.True(t, b.inView(open+" h2"))
	assert.Zero(t, b.count("#chart .message, #chart .matters"), "the other finding's cause")
	assert.Positive(t, b.count(open+" #chart .entry"))

	b.visit(save(t, page)+"#exclusion:none", desktop)
	assert.Equal(t, "exclusion:none", b.text(open+" .id"))
	assert.Contains(t, b.text("#overview [aria-current]"), "exclusion:none")
}

// span is how many nanoseconds the timeline shows.
func (b tab) span() float64 {
	return ask[float64](b, `return $('#chart').dataset.to - $('#chart').dataset.from`)
}

func testZoom(t *testing.T, b tab) {
	f := lostUpdate(t)
	for _, width := range []int64{desktop, phone} {
		b.open(render(t, f), width)
		b.do(click, "#to-scale")
		whole := b.span()
		b.do(click, "#zoom-in")
		assert.InEpsilon(t, whole/2, b.span(), 1e-6)
		b.keys("#chart", "+", "+", "+")
		assert.InEpsilon(t, whole/16, b.span(), 1e-6)
		assert.Less(t, b.count("#chart [data-step]"), len(f.Witness))
		for n := range f.Witness {
			step := fmt.Sprintf(`[data-step="%d"]`, n+1)
			b.keys(".steps "+step, "Enter")
			assert.True(t, b.inView("#chart "+step), "%s at %d", step, width)
			assert.True(t, b.inView("#details p"), "%s at %d", step, width)
			assert.InEpsilon(t, whole/16, b.span(), 1e-6)
		}
		b.keys("#chart", "0")
		assert.InEpsilon(t, whole, b.span(), 1e-6)
	}
}

func testDetails(t *testing.T, b tab) {
	b.open(render(t, lostUpdate(t)), desktop)
	b.do(hover, "#chart .stale .target")
	assert.Contains(t, b.text("#tip:not([hidden])"), "its lease is over")
	b.do(click, "#chart .lost .target")
	assert.Contains(t, b.text("#details"), "lost update: A overwrites B")
	b.do(click, `.steps [data-step="2"]`)
	b.keys("#chart", "p")
	assert.Contains(t, b.text("#details"), "A was granted the lock")
	b.keys("#chart", "ArrowRight")
	assert.Contains(t, b.text("#tip"), "A believes that it holds the lock")

	b.open(render(t, lateDelete(t, 3)...), desktop)
	b.do(click, `#chart .step.cause`)
	assert.Regexp(t, "The cause: A never learned.*The messages of this call.*DEL lock", b.text("#details"))
	b.do(click, "#details .action")
	assert.True(t, b.inView("#events .departure"))
}

func testTap(t *testing.T, b tab) {
	b.open(render(t, lateDelete(t, 3)...), phone)
	for selector, want := range map[string]string{
		"#chart .entry.matters .target": "Removed at 35.000s by A, in its release: DEL lock",
		"#events .arrival":              "Sent from lock.go:42",
		".steps .cause":                 "It may take effect at any later time",
	} {
		assert.False(t, b.inView("#details"), selector)
		b.do(tap, selector)
		assert.Contains(t, b.text("#details"), want)
		assert.True(t, b.inView("#details p"), selector)
		b.do(tap, "#close")
	}
}

func testSequence(t *testing.T, b tab) {
	b.open(render(t, lateDelete(t, 30)...), desktop)
	assert.Equal(t, "A\nB\nC\nredis", b.text("#parties span"))
	assert.Equal(t, "DEL lock \nDEL lock ", b.text("#events :has(> .caption > .blame) .line"))
	assert.True(t, ask[bool](b, `
		const [arrow, from, to] = ['#arrows .departure', '#events .departure', '#events .arrival'].map(s => $(s).getBoundingClientRect());
		return arrow.top >= from.top && arrow.top <= from.bottom && arrow.bottom >= to.top && arrow.bottom <= to.bottom`),
		"a delayed message's arrow ends in the row of its arrival")
	polls := func() int { return strings.Count(b.text("#events"), "→ (nil)") }
	assert.Zero(t, polls())
	b.do(click, "#many")
	assert.Equal(t, 1, polls())
	assert.Equal(t, "⋯ 1 handshake\n⋯ 29 repeated polls\n⋯ 1 heartbeat", b.text("#events .fold"))
	b.keys("#events li:has(.fold) ~ li > .fold", "Enter")
	assert.Equal(t, 30, polls())
	b.do(click, "#few")
	assert.Zero(t, polls())
}

func testLongTrace(t *testing.T, b tab) {
	b.open(render(t, lateDelete(t, 50_000)...), desktop)
	assert.Less(t, b.count("*"), 1000)
	b.do(click, "#many")
	b.keys("#events li:has(.fold) ~ li > .fold", "Enter")
	assert.Less(t, b.count("*"), 2000)
	assert.Contains(t, b.text("#events .fold"), "messages left out of this page")
}

func testSchemes(t *testing.T, b tab, c *chromium) {
	b.open(render(t, lostUpdate(t)), desktop)
	ground := func(scheme string) string {
		require.NoError(t, c.prefer(scheme))
		return ask[string](b, `return getComputedStyle(document.body).backgroundColor`)
	}
	assert.NotEqual(t, ground("dark"), ground("light"))
}

func testHostileTrace(t *testing.T, b tab) {
	shown := show(hostileFinding(t))
	shown.Command = "simrun replay - <<'EOF'\n" + hostile + "\nEOF"
	page, err := HTML([]Shown{shown, shown})
	require.NoError(t, err)
	b.open(string(page), desktop)
	assert.Equal(t, shown.Command, b.text("article:not([hidden]) .command"))
	b.do(hover, "#chart .entry .target")
	for _, selector := range []string{"#overview", "h2", ".facts", ".remedy", ".cause-card .events", "#chart", "#tip", "#parties", "#events"} {
		assert.Contains(t, b.text(selector), hostile, selector)
	}
	// Every fold is opened, and then everything's details are shown.
	assert.Zero(t, ask[int](b, `
		while ($('#events .fold')) $('#events .fold').click();
		let images = 0;
		for (const row of $$('#events button')) {
			row.click();
			images += document.images.length;
		}
		for (const mark of view.marks) {
			seek(mark);
			images += document.images.length;
		}
		return images`))
}

func testHostileHistory(t *testing.T, b tab) {
	h := sample(t, "pause-loses-update")
	h.Protocol, h.Damage = hostile, hostile
	for i := range h.Ops {
		op := &h.Ops[i]
		if op.Client == "A" {
			op.Client = hostile
		}
		op.Error, op.Text = hostile, hostile
		if op.Kind != history.Fault {
			op.Lock = hostile
		}
	}
	f := findings(t, h)[checker.Exclusion]
	f.Log = []string{hostile}
	b.open(render(t, f), desktop)
	b.do(click, `.steps [data-step="1"]`)
	b.do(hover, `#chart [data-step="1"]`)
	for _, selector := range []string{"h1", ".story", ".steps", "#chart", "#tip", ".log"} {
		assert.Contains(t, b.text(selector), hostile, selector)
	}
	assert.Contains(t, b.text("#details"), "Error: "+hostile)
	assert.Zero(t, b.count("img"))

	b.do(click, ".porcupine summary")
	const view = `$('iframe').contentDocument`
	b.await(view + `.querySelector('.tooltip')`)
	assert.Contains(t, ask[string](b, `return `+view+`.querySelector('#canvas').textContent`), hostile+" starts believing")
	tips := ask[[]string](b, `
		const view = `+view+`;
		return [...view.querySelectorAll('.target-rect')].map(target => {
			for (const type of ['mouseover', 'mousemove']) target.dispatchEvent(new MouseEvent(type));
			return view.querySelector('img') ? 'an image' : view.querySelector('.tooltip').textContent;
		})`)
	assert.NotContains(t, tips, "an image")
	assert.Contains(t, strings.Join(tips, "\n"), hostile, "no state names the client")
}

// BenchmarkOpen times a browser from being sent to a report of 100,000 messages until it has drawn it.
func BenchmarkOpen(b *testing.B) {
	page := render(b, lateDelete(b, 50_000)...)
	for _, browser := range browsers {
		b.Run(browser.name, func(b *testing.B) {
			w := &watch{}
			opener, address := tab{browser.start(b, w), w, b}, save(b, page)
			opener.visit(save(b, "<!doctype html>"), desktop) // the browser's own start is not timed
			for b.Loop() {
				opener.visit(address, desktop)
			}
			assert.Empty(b, w.drain())
		})
	}
}
