package lesson

import (
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/report/svg"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/report/timeline"
	"github.com/locksim/locksim/internal/text"
)

const generated = "<!-- Generated from internal/cli/lesson/source by `go test ./internal/cli/lesson -update`. -->\n\n"

// Index returns the manual's list of lessons.
func Index() []byte {
	var out strings.Builder
	out.WriteString(generated + `# Lessons

Each lesson asks one question about locks, breaks a real lock on a real server, and then runs the
same schedule with the fix. Read them here, or run them:

    simrun learn           # list them
    simrun learn 1         # by number
    simrun learn fencing   # by name

A lesson leaves its schedules in ` + "`locksim-out`" + ` for you to edit and replay, and never overwrites one.
It exits with status 3 if a server is missing, or if a run does not give the verdicts that its text relies on.

| | Name | Lesson | Needs |
|---|---|---|---|
`)
	for _, l := range All() {
		fmt.Fprintf(&out, "| %d | `%s` | [%s](%s.md) | %s |\n", l.Number, l.Name, l.Title, l.Slug(), l.Needs())
	}
	out.WriteString("\nEvery run ends in a verdict on each property. It is `ok`, `broken`, or `n/a` if there was nothing to check.\n\n")
	out.WriteString("| Property | Broken means |\n|---|---|\n")
	for _, property := range checker.Properties() {
		fmt.Fprintf(&out, "| `%s` | %s |\n", property, terminal.Meaning(property))
	}
	return []byte(out.String())
}

// Page returns the lesson's page of the manual and its pictures, by file name.
// It leaves out what differs between machines: servers' releases, digests, and
// the times of a run on the wall clock.
func (l *Lesson) Page(runs []Run) map[string][]byte {
	files := map[string][]byte{}
	parts := []string{
		fmt.Sprintf("# Lesson %d: %s", l.Number, l.Title),
		fmt.Sprintf("Run it with `simrun learn %s`. It needs %s.", l.Name, l.Needs()),
		l.Intro, "**" + l.Question + "**",
	}
	for i, r := range runs {
		parts = append(parts, "## "+r.Title, r.Text)
		if r.Fresh {
			parts = append(parts, "```yaml\n"+r.Schedule+"```")
		}
		parts = append(parts, "```console\n$ "+r.command()+"\n```")
		if r.Wall {
			parts = append(parts, "This run is on the wall clock, so its times vary.")
		} else {
			name := fmt.Sprintf("%s-%d.svg", l.Slug(), i+1)
			files[name] = r.Picture(r.Title)
			parts = append(parts, fmt.Sprintf("![Timeline of the run on %s](%s)", r.Protocol, name), r.story())
			parts = append(parts, "On the server:", "```text\n"+text.Safe(strings.Join(r.Transcript(), "\n"))+"\n```")
		}
		parts = append(parts, "Verdicts: "+r.verdicts("**")+".", r.Moral)
	}
	parts = append(parts, "## Try it", l.Try.Task(l.Try.path()), "```console\n$ "+l.Try.command()+"\n```", l.links())
	var page strings.Builder
	for _, part := range parts {
		page.WriteString("\n" + strings.TrimRight(part, "\n") + "\n")
	}
	files[l.Slug()+".md"] = []byte(generated + page.String()[1:])
	return files
}

// Task says what the reader is to try, given the path of the step's File.
func (s *Step) Task(file string) string {
	return fmt.Sprintf("In `%s`, change `%s` to `%s`.\n%s", file, s.Change.From, s.Change.To, s.Text)
}

func (l *Lesson) links() string {
	all := All()
	if l.Number < len(all) {
		next := all[l.Number]
		return fmt.Sprintf("Next: [%s](%s.md). [All lessons](README.md).", next.Title, next.Slug())
	}
	return "[All lessons](README.md)."
}

// path is where the step's File is left if --out is not given.
func (s *Step) path() string { return path.Join("locksim-out", s.File) }

func (s *Step) command() string {
	return "simrun " + report.Command(s.Replay(s.path())...)
}

// story is the summary of the run's finding, or else its events, as Markdown.
func (r Run) story() string {
	if r.Finding != nil {
		story := text.Wrap(text.Markdown(r.Finding.Summary), "> ")
		if r.Finding.HasCause() {
			story += ">\n" + text.Wrap(withCode(terminal.CauseLine(r.Finding.Cause)+" "+r.Finding.Cause.Story), "> ")
		}
		return story
	}
	return "```text\n" + r.EventLog() + "```"
}

// withCode escapes a cause's story for Markdown, apart from the messages that it quotes as code.
func withCode(story string) string {
	parts := strings.Split(story, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = text.Markdown(parts[i])
	}
	return strings.Join(parts, "`")
}

// verdicts lists the run's verdicts on one line, with emphasis before and after each break.
func (r Run) verdicts(emphasis string) string {
	var parts []string
	for _, property := range checker.Properties() {
		part := fmt.Sprint(property, " ", r.Check.Verdicts[property])
		if r.Check.Verdicts[property] == checker.Broken {
			part = emphasis + part + emphasis
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

// Picture draws the run, up to the clients' last call, as an SVG document.
func (r Run) Picture(title string) []byte {
	chart := r.chart()
	var end time.Duration
	for _, op := range chart.Ops {
		if op.Kind != history.Fault && op.Kind != history.Expire && op.Return != history.Never {
			end = max(end, op.Return)
		}
	}
	description := strings.Join(strings.Fields(strings.ReplaceAll(r.EventLog(), "\n", ". ")), " ")
	if r.Finding != nil {
		description = r.Finding.Summary
	}
	return svg.Draw(svg.Picture{
		Title: title, Subtitle: r.Protocol + ": " + r.verdicts(""), Description: description,
		Chart: chart, Window: timeline.Span{To: (end + end/50).Round(time.Second / 10)},
	})
}
