package cli

import (
	"encoding/xml"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
)

type junitSuites struct {
	XMLName xml.Name     `xml:"testsuites"`
	Suites  []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junit returns outcomes as JUnit XML, with a suite for each protocol and a test for each property.
func (a *App) junit(outcomes []*outcome) []byte {
	var doc junitSuites
	for _, o := range outcomes {
		output := append(o.Notes(), terminal.Summary(o.Standings(), nil)+terminal.Covered(o.Tally.Coverage))
		suite := junitSuite{Name: o.Protocol, Time: roundedSeconds(o.Elapsed), Output: strings.Join(output, "\n")}
		for _, property := range checker.Properties() {
			c := a.junitCase(o, property)
			suite.Cases = append(suite.Cases, c)
			suite.Tests++
			switch {
			case c.Failure != nil:
				suite.Failures++
			case c.Error != nil:
				suite.Errors++
			case c.Skipped != nil:
				suite.Skipped++
			}
		}
		doc.Suites = append(doc.Suites, suite)
	}
	out, _ := xml.MarshalIndent(doc, "", "  ") // these types always marshal
	return []byte(xml.Header + string(out) + "\n")
}

func (a *App) junitCase(o *outcome, property checker.Property) junitCase {
	c := junitCase{Name: string(property), Class: "locksim." + o.Protocol}
	var failures []string
	standings := o.Standings().Only(property)
	text := terminal.Summary(standings, nil)
	for _, f := range o.Findings {
		if f.Property != property {
			continue
		}
		text += terminal.Headline(f) + "\n" + terminal.Finding(f)
		seed := o.paths(f).Seed
		if seed != "" {
			text += "  " + a.replayCommand(seed) + "\n\n"
		}
		if f.Fails() {
			failures = append(failures, terminal.Headline(f))
		}
	}
	for _, violation := range o.Unexplained {
		if violation.Property == property {
			failures = append(failures, terminal.Unexplained(violation))
		}
	}
	switch {
	case failures != nil:
		c.Failure = &junitNote{strings.Join(failures, "; "), text}
	case o.Undecided != nil:
		c.Error = &junitNote{"could not decide", o.Undecided.Error()}
		c.Output = text
	case standings.Of[property] == search.NotApplicable:
		c.Skipped = &junitNote{Message: "there was nothing to check"}
	default:
		c.Output = text
	}
	return c
}
