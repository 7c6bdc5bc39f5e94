package bench

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"
)

//go:embed plot.svg.tmpl
var plotSource string

var plotTemplate = template.Must(template.New("plot").Parse(plotSource))

// The plot has a row for each lock and a panel for each measure, on log scales.
const (
	labelWidth = 190
	panelWidth = 270
	panelGap   = 44
	lineHeight = 11
	rowGap     = 9
	topMargin  = 84
)

// A plot is the data of plot.svg.tmpl. Its numbers are pixels.
type plot struct {
	Width, Height, Top, Bottom int
	Labels                     []label
	Ticks, Titles              []label
	Bars                       []bar
	Rules                      []int
}

type label struct {
	X, Y int
	Text string
}

type bar struct {
	X, Y, Width       int
	Value, Contenders label
}

// A measure is what one panel shows.
type measure struct {
	title string
	of    func(Point) float64
}

var measures = []measure{
	{"hand-overs a second (more is better)", func(p Point) float64 { return p.HandOvers }},
	{"p99 acquire latency, ms (less is better)", func(p Point) float64 { return p.P99 }},
	{"messages a hand-over (less is better)", func(p Point) float64 { return p.Messages }},
}

// Plot draws results as an SVG picture.
func Plot(results []Result) []byte {
	p := plot{Width: labelWidth + len(measures)*(panelWidth+panelGap), Top: topMargin - 8}
	y := topMargin
	for _, r := range results {
		p.Labels = append(p.Labels, label{10, y + lineHeight, r.Protocol})
		p.Rules = append(p.Rules, y-rowGap/2)
		y += rowHeight(r)
	}
	p.Bottom, p.Height = y, y+10
	for i, m := range measures {
		p.addPanel(labelWidth+i*(panelWidth+panelGap), m, results)
	}
	var out bytes.Buffer
	if err := plotTemplate.Execute(&out, p); err != nil {
		panic(err) // the template and its data are ours
	}
	return out.Bytes()
}

// rowHeight leaves room for a bar for each of r's points, and for two at least.
func rowHeight(r Result) int { return lineHeight*max(2, len(r.Points)) + rowGap }

// addPanel draws one measure of every result, on a scale that starts at left and
// runs from 1 to a power of ten.
func (p *plot) addPanel(left int, m measure, results []Result) {
	decades := 1.0
	for _, r := range results {
		for _, point := range r.Points {
			decades = max(decades, math.Ceil(math.Log10(m.of(point))))
		}
	}
	length := func(v float64) int { return int(max(0, math.Log10(v)) / decades * panelWidth) }
	p.Titles = append(p.Titles, label{left, topMargin - 32, m.title})
	for d := range int(decades) + 1 {
		p.Ticks = append(p.Ticks, label{left + length(math.Pow10(d)), topMargin - 13, fmt.Sprint(math.Pow10(d))})
	}
	top := topMargin
	for _, r := range results {
		for n, point := range r.Points {
			y := top + n*lineHeight
			width := max(1, length(m.of(point)))
			baseline := y + lineHeight - 3
			p.Bars = append(p.Bars, bar{
				X: left, Y: y, Width: width,
				Value:      label{left + width + 3, baseline, Figure(m.of(point))},
				Contenders: label{left - 4, baseline, fmt.Sprint(point.Contenders)},
			})
		}
		top += rowHeight(r)
	}
}

// Figure writes a measurement with one decimal if it is below ten, and otherwise with none.
func Figure(v float64) string {
	if v < 10 {
		return fmt.Sprintf("%.1f", v)
	}
	return fmt.Sprintf("%.0f", v)
}
