package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/cli/lesson"
	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/text"
)

// Lessons lists the lessons.
func (a *App) Lessons() error {
	doc := lessonsJSON{Version: 1}
	var rows [][]string
	for _, l := range lesson.All() {
		doc.Lessons = append(doc.Lessons, lessonHead(l))
		rows = append(rows, []string{fmt.Sprintf("%2d", l.Number), l.Name, l.Title, l.Needs()})
	}
	if a.JSON {
		a.printJSON(doc)
		return nil
	}
	a.printf("%s\nEach breaks a real lock on a real server, and then mends it. Begin with: %s\n",
		a.table([]string{"", "name", "lesson", "needs"}, rows), text.Safe(a.command("learn", "1")))
	return nil
}

// Learn runs the lesson with that number or name. Its breaks are the point, so
// they leave the exit status at Passed.
func (a *App) Learn(ctx context.Context, name string) error {
	l, err := lesson.Find(name)
	if err != nil {
		return err
	}
	workers, err := a.prepare("")
	if err != nil {
		return err
	}
	defer workers.Close()
	runs, err := l.Run(ctx, workers)
	if err != nil {
		return undecided(err)
	}
	edited, err := l.WriteSchedules(a.Out)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	if a.JSON {
		a.printJSON(a.lessonDocument(l, runs, edited))
		return nil
	}
	a.printLesson(l, runs, edited)
	return nil
}

func (a *App) lessonFile(s *lesson.Step) string { return filepath.Join(a.Out, s.File) }

func (a *App) lessonReplay(s *lesson.Step) string {
	return a.command(s.Replay(report.Operand(a.lessonFile(s)))...)
}

func (a *App) printLesson(l *lesson.Lesson, runs []lesson.Run, edited []string) {
	heading := a.style().Bold(true)
	a.printf("%s\n", heading.Underline(true).Render(fmt.Sprintf("Lesson %d: %s", l.Number, l.Title)))
	a.printProse(l.Intro)
	a.printProse(l.Question)
	for _, r := range runs {
		a.printf("\n%s\n", heading.Render(r.Title))
		a.printProse(r.Text)
		a.printLessonRun(r)
		a.printProse(r.Moral)
	}
	a.printf("\n%s\n", heading.Render("Try it"))
	a.printProse(l.Try.Task(a.lessonFile(l.Try)))
	a.printf("\n  $ %s\n", text.Safe(a.lessonReplay(l.Try)))
	for _, path := range edited {
		note := path + " differs from the lesson's schedule, and was left as it is. " +
			"The runs above did not use it. Delete it to get the lesson's back."
		a.printf("\n%s", text.Wrap(note, "  "))
	}
	if l.Number < len(lesson.All()) {
		a.printf("\nNext: %s\n", text.Safe(a.command("learn", fmt.Sprint(l.Number+1))))
	}
}

// printProse wraps each paragraph of a lesson's prose, except those that are code.
func (a *App) printProse(prose string) {
	for paragraph := range strings.SplitSeq(strings.TrimRight(prose, "\n"), "\n\n") {
		if strings.HasPrefix(paragraph, "    ") {
			a.printf("\n%s\n", text.Indent(paragraph, "  "))
		} else {
			a.printf("\n%s", text.Wrap(paragraph, "  "))
		}
	}
}

func (a *App) printLessonRun(r lesson.Run) {
	const indent = "    "
	if r.Fresh {
		a.printf("\n%s", text.Indent(r.Schedule, indent+"  "))
	}
	a.printf("\n  $ %s\n\n", text.Safe(a.lessonReplay(r.Step)))
	if r.Finding != nil {
		a.printf("%s\n%s", text.Wrap(r.Finding.Summary, indent), text.Indent(terminal.Timeline(r.History, r.Finding.Finding), indent))
	} else {
		a.printf("%s", text.Indent(r.EventLog(), indent))
	}
	if r.Finding != nil && r.Finding.HasCause() {
		a.printf("\n%s", text.Wrap(terminal.CauseLine(r.Finding.Cause)+" "+r.Finding.Cause.Story, indent))
	}
	transcript := r.Transcript()
	if len(transcript) > 0 {
		a.printf("\n%sOn the server:\n%s\n", indent, text.Indent(strings.Join(transcript, "\n"), indent))
	}
	var verdicts []string
	for _, property := range checker.Properties() {
		verdict := cmp.Or(r.Check.Verdicts[property], checker.Unknown)
		word := a.verdictWord(verdict)
		if verdict == checker.Broken {
			word = a.paint(search.Pitfall, string(verdict)) // a lesson does not speak of promises
		}
		verdicts = append(verdicts, fmt.Sprint(property, " ", word))
	}
	const perLine = 5
	var lines []string
	for line := range slices.Chunk(verdicts, perLine) {
		lines = append(lines, strings.Join(line, ", "))
	}
	a.printf("\n%sOn %s:\n%s  %s\n", indent, text.Safe(r.Server), indent, strings.Join(lines, ",\n"+indent+"  "))
}
