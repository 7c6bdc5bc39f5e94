package workload

import (
	"encoding/xml"
	"fmt"
	"slices"
)

// upload edits XML documents: each edit fetches one, adds a section and stores it.
type upload struct{}

type document struct {
	XMLName  xml.Name  `xml:"document"`
	Sections []section `xml:"section"`
}

type section struct {
	ID     int64  `xml:"id,attr"`
	Author string `xml:"author,attr"`
}

// parse reads a document that this workload wrote.
func parse(content string) (d document) {
	_ = xml.Unmarshal([]byte(content), &d)
	return d
}

func (upload) first(int) string { return "<document></document>" }

func (upload) next(content string, e edit) (string, bool) {
	d := parse(content)
	d.Sections = append(d.Sections, section{e.version, e.client})
	out, err := xml.Marshal(d)
	return string(out), err == nil
}

func (upload) show(content string) string {
	sections := parse(content).Sections
	if len(sections) == 0 {
		return "an empty document"
	}
	last := sections[len(sections)-1]
	return fmt.Sprintf("a document ending in %s's section %d", last.Author, last.ID)
}

func (upload) damage(lock, _, last string, made []edit) string {
	kept := parse(last).Sections
	lost := slices.DeleteFunc(made, func(e edit) bool {
		return slices.ContainsFunc(kept, func(s section) bool { return s.ID == e.version })
	})
	text := fmt.Sprintf("%s's section %d was saved, and is missing from %s", lost[0].client, lost[0].version, lock)
	if len(lost) > 1 {
		text += fmt.Sprintf(", with %d more", len(lost)-1)
	}
	return text
}
