// Package svg draws a short history as a still picture, for a page of text. It
// needs no script, font or file, and no colour: each mark has a shape of its own.
package svg

import (
	"bytes"
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/report/timeline"
)

// A Picture is what to draw. Its strings are text, never markup.
type Picture struct {
	Title, Subtitle string
	// Description is for those who cannot see it.
	Description string
	Chart       *timeline.Chart
	Window      timeline.Span
}

// The picture has a background of its own, since a page's theme need not be the system's.
const style = `<style>
svg{--paper:#fff;--ink:#1f2328;--dim:#59636e;--rule:#d1d9e0;` +
	`--hold:#b6d7f8;--lease:#0550ae;--fault:#7d4e00;--wash:#fff3cf;--bad:#c21325}
@media (prefers-color-scheme:dark){svg{--paper:#0d1117;--ink:#f0f6fc;--dim:#a5aeb8;--rule:#3d444d;` +
	`--hold:#1c4675;--lease:#79c0ff;--fault:#e3b341;--wash:#33290f;--bad:#ff8b82}}
text{font:12px system-ui,Helvetica,Arial,sans-serif;fill:var(--ink)}
path{fill:none;stroke:var(--ink)}
.paper{fill:var(--paper)}
.title{font-size:16px;font-weight:600}
.name{font-size:14px;font-weight:600}
.dim{fill:var(--dim)}
.end{text-anchor:end}
.middle{text-anchor:middle}
.note,.alarm{paint-order:stroke;stroke:var(--paper);stroke-width:3px;stroke-linejoin:round}
.alarm{fill:var(--bad);font-weight:600}
.rule{stroke:var(--rule)}
.leader{stroke:var(--dim)}
.wait{stroke:var(--dim);stroke-width:2;stroke-dasharray:2 4}
.belief{fill:var(--hold);stroke:var(--ink)}
.stale{fill:url(#hatch);stroke:var(--ink)}
.hatch{stroke:var(--bad);stroke-width:3}
.lease{fill:var(--lease)}
.fault{fill:var(--wash);stroke:var(--fault);stroke-dasharray:4 2}
.overlap{fill:var(--bad);fill-opacity:.12;stroke:var(--bad)}
.read{fill:var(--paper);stroke-width:1.5}
.write{fill:var(--ink)}
.rejected{stroke:var(--lease);stroke-width:3}
.loss{stroke:var(--bad);stroke-width:2}
</style>
<pattern id="hatch" width="7" height="7" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">` +
	`<rect class="paper" width="7" height="7"/><path class="hatch" d="M3 0V7"/></pattern>
`

// A drawing is a chart, and the canvas on which it is drawn.
type drawing struct {
	canvas
	*timeline.Chart
	used map[string]bool // the marks that the key must explain
}

// Draw returns the picture as an SVG document. It has a lane for each client,
// one for the servers if a fault struck them, and one for the resource.
func Draw(p Picture) []byte {
	d := &drawing{Chart: p.Chart, used: map[string]bool{}}
	d.window = timeline.Span{From: p.Window.From, To: max(p.Window.To, p.Window.From+time.Millisecond)}
	d.text("title", margin, 28, shorten(p.Title, width*3/4))
	d.text("dim", margin, 47, shorten(p.Subtitle, width))
	d.y = 58
	d.clients()
	d.servers()
	d.resource()
	d.axis()
	d.key()

	var out bytes.Buffer
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`+"\n",
		width, d.y)
	fmt.Fprintf(&out, "<title>%s</title>\n<desc>%s</desc>\n%s", escape(p.Title), escape(p.Description), style)
	fmt.Fprintf(&out, `<rect class="paper" width="%d" height="%d" rx="6"/>`+"\n", width, d.y)
	for i := range d.layer {
		out.WriteString(d.layer[i].String())
	}
	out.WriteString("</svg>\n")
	return out.Bytes()
}

// rule starts a lane.
func (d *drawing) rule() {
	d.line(backdrop, "rule", margin, d.y, width-margin, d.y)
	d.y += 8
}

func (d *drawing) name(y int, name string) { d.text("name", margin, y, shorten(name, left-margin-12)) }

func (d *drawing) axis() {
	d.line(backdrop, "leader", left, d.y, right, d.y)
	step := tick(d.window.To - d.window.From)
	for t := (d.window.From + step - 1).Truncate(step); t <= d.window.To; t += step {
		d.line(backdrop, "leader", d.x(t), d.y, d.x(t), d.y+4)
		d.text("dim middle", d.x(t), d.y+17, timeline.ExactSeconds(t))
	}
	d.text("dim", margin, d.y+17, "true time")
	d.y += 30
}

// tick is the least round step that cuts length into at most twelve.
func tick(length time.Duration) time.Duration {
	for unit := time.Millisecond; ; unit *= 10 {
		for _, step := range []time.Duration{unit, 2 * unit, 5 * unit} {
			if length/step <= 12 {
				return step
			}
		}
	}
}

// key explains the bars and lines that the picture uses. The rest have labels.
func (d *drawing) key() {
	const swatch = 22
	x, y := margin, d.y+8
	for _, entry := range [][2]string{
		{"wait", timeline.KeyWait},
		{"belief", timeline.KeyBelief},
		{"stale", timeline.KeyStale},
		{"lease", timeline.KeyLease},
		{"fault", timeline.KeyFault},
	} {
		class, meaning := entry[0], entry[1]
		switch {
		case !d.used[class]:
			continue
		case class == "wait":
			d.line(shapes, class, x, y, x+swatch, y)
		case class == "lease":
			d.rect(shapes, class, x, y-2, swatch, leaseHeight)
		default:
			d.rect(shapes, class, x, y-6, swatch, 12)
		}
		d.text("dim", x+swatch+6, y+4, meaning)
		x += swatch + 14 + measure(meaning)
	}
	d.y = y + 20
}
