package matrix

import (
	"fmt"
	"strings"

	"github.com/locksim/locksim/internal/text"
)

const markdownIntro = `# The matrix

Look here to see which properties a lock breaks under the faults that you expect.
[The glossary](glossary.md) defines the terms.

Each cell is a search of %d cases with seed %d, and a replay of each saved seed in ` + "`testdata/seeds`" + ` whose
faults are of that kind. This page is the output of:

    %s

`

// Markdown returns the matrix as a page of the manual.
func (m *Matrix) Markdown() string {
	spell := func(b Break) string {
		if b.Promised {
			return "**" + b.Name() + "**"
		}
		return b.Name()
	}
	var out strings.Builder
	fmt.Fprintf(&out, markdownIntro, m.Cases, m.Seed, text.Safe(m.Command))
	servers := m.Servers()
	if servers != "" {
		fmt.Fprintf(&out, "Servers: %s.\n\n", inline(servers))
	}
	out.WriteString("| A cell | Means |\n|---|---|\n")
	for _, key := range m.Legend(spell) {
		fmt.Fprintf(&out, "| %s | %s |\n", key.Sign, key.Meaning)
	}
	for _, group := range m.Groups() {
		fmt.Fprintf(&out, "\n## Class: %s\n\n| Protocol |", group.Class)
		for _, c := range m.Columns {
			fmt.Fprintf(&out, " %s |", c.Name)
		}
		fmt.Fprintf(&out, "\n%s|\n", strings.Repeat("|---", len(m.Columns)+1))
		for _, row := range group.Rows {
			fmt.Fprintf(&out, "| `%s` |", row.Protocol)
			for _, c := range row.Cells {
				fmt.Fprintf(&out, " %s |", m.Text(c, spell))
			}
			out.WriteString("\n")
		}
	}
	out.WriteString("\n## Properties\n\n| Property | Broken when |\n|---|---|\n")
	for _, key := range m.Meanings() {
		fmt.Fprintf(&out, "| %s | %s |\n", key.Sign, key.Meaning)
	}
	for i, remark := range m.Remarks() {
		if i == 0 {
			out.WriteString("\n## Not checked\n\n")
		}
		fmt.Fprintf(&out, "- %s\n", inline(remark))
	}
	return out.String()
}

// inline puts a server's words on one line, and keeps them from being read as Markdown.
func inline(s string) string {
	return text.Markdown(strings.Join(strings.Fields(text.Safe(s)), " "))
}
