package matrix

import (
	"fmt"
	"strings"

	"github.com/locksim/locksim/internal/text"
)

const markdownIntro = `# The matrix

Look here to see which properties a lock breaks under the faults that you expect.
A cell lists [the properties](#properties) that broke. [The glossary](glossary.md) defines the other terms.

Each cell is a search of %s, with seed %d, and a replay of each saved seed in ` + "`testdata/seeds`" + ` whose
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
	fmt.Fprintf(&out, markdownIntro, m.Length(), m.Seed, text.Safe(m.Command))
	servers := m.Servers()
	if servers != "" {
		fmt.Fprintf(&out, "Servers: %s.\n\n", inline(servers))
	}
	out.WriteString(keyTable("A cell", "Means", m.Legend(spell)) + "\n")
	out.WriteString(keyTable("A column", "The fault that its search injected", m.Headings()))
	for _, group := range m.Groups() {
		fmt.Fprintf(&out, "\n## Class: %s\n\nEach row is %s.\n\n| Protocol |", group.Class, group.Meaning())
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
	out.WriteString("\n## Properties\n\n" + keyTable("Property", "Broken when", m.Meanings()))
	for i, remark := range m.Remarks() {
		if i == 0 {
			out.WriteString("\n## Not checked\n\n")
		}
		fmt.Fprintf(&out, "- %s\n", inline(remark))
	}
	return out.String()
}

func keyTable(signs, meanings string, keys []Key) string {
	var out strings.Builder
	fmt.Fprintf(&out, "| %s | %s |\n|---|---|\n", signs, meanings)
	for _, key := range keys {
		fmt.Fprintf(&out, "| %s | %s |\n", key.Sign, key.Meaning)
	}
	return out.String()
}

// inline puts a server's words on one line, and keeps them from being read as Markdown.
func inline(s string) string {
	return text.Markdown(strings.Join(strings.Fields(text.Safe(s)), " "))
}
