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
	X, Y, Width int
	Value, Of   label
}

var measures = []struct {
	title string
	of    func(Point) float64
}{
	{"hand-overs a second (more is better)", func(p Point) float64 { return p.HandOvers }},
	{"p99 acquire latency, ms (less is better)", func(p Point) float64 { return p.P99 }},
	{"messages a hand-over (less is better)", func(p Point) float64 { return p.Messages }},
}

// Plot draws results as an SVG picture.
func Plot(results []Result) []byte {
	p := plot{Width: labelWidth + len(measures)*(panelWidth+panelGap), Top: topMargin - 8}
	for i, m := range measures {
		left, decades := labelWidth+i*(panelWidth+panelGap), 1.0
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
		y := topMargin
		for _, r := range results {
			if i == 0 {
				p.Labels, p.Rules = append(p.Labels, label{10, y + lineHeight, r.Protocol}), append(p.Rules, y-rowGap/2)
			}
			for _, point := range r.Points {
				width, base := max(1, length(m.of(point))), y+lineHeight-3
				p.Bars = append(p.Bars, bar{left, y, width, label{left + width + 3, base, Figure(m.of(point))}, label{left - 4, base, fmt.Sprint(point.Contenders)}})
				y += lineHeight
			}
			y += rowGap + lineHeight*max(0, 2-len(r.Points))
		}
		p.Bottom, p.Height = y, y+10
	}
	var out bytes.Buffer
	if err := plotTemplate.Execute(&out, p); err != nil {
		panic(err) // the template and its data are ours
	}
	return out.Bytes()
}

// Figure writes a measurement with no more digits than it deserves.
func Figure(v float64) string {
	if v < 10 {
		return fmt.Sprintf("%.1f", v)
	}
	return fmt.Sprintf("%.0f", v)
}
