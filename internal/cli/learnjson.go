package cli

import "github.com/locksim/locksim/internal/cli/lesson"

// The fields of these documents are a contract with scripts: add, and never change.
type lessonsJSON struct {
	Version int              `json:"version"`
	Lessons []lessonHeadJSON `json:"lessons"`
}

type lessonHeadJSON struct {
	Number   int      `json:"number"`
	Name     string   `json:"name"`
	Title    string   `json:"title"`
	Question string   `json:"question"`
	Servers  []string `json:"servers"`
}

type lessonJSON struct {
	Version int `json:"version"`
	lessonHeadJSON
	Intro     string          `json:"intro"`
	Runs      []lessonRunJSON `json:"runs"`
	Try       string          `json:"try"`
	TryReplay string          `json:"try_replay"`
	// Edited are the files that differ from the lesson's, and were left alone.
	Edited []string `json:"edited"`
}

type lessonRunJSON struct {
	Title    string       `json:"title"`
	Text     string       `json:"text"`
	Protocol string       `json:"protocol"`
	Server   string       `json:"server"`
	Clock    string       `json:"clock"`
	File     string       `json:"file"`
	Replay   string       `json:"replay"`
	Digest   string       `json:"digest"`
	Verdicts verdictsJSON `json:"verdicts"`
	Events   []eventJSON  `json:"events"`
	Summary  string       `json:"summary,omitempty"`
	Cause    *causeJSON   `json:"cause,omitempty"`
	// Transcript has the commands, and what the servers held after them.
	Transcript []string `json:"transcript"`
	Moral      string   `json:"moral"`
}

type eventJSON struct {
	At   float64 `json:"at_seconds"`
	Text string  `json:"text"`
}

func lessonHead(l *lesson.Lesson) lessonHeadJSON {
	return lessonHeadJSON{l.Number, l.Name, l.Title, l.Question, l.Servers()}
}

func (a *App) lessonDocument(l *lesson.Lesson, runs []lesson.Run, edited []string) lessonJSON {
	doc := lessonJSON{
		Version: 1, lessonHeadJSON: lessonHead(l), Intro: l.Intro,
		Try: l.Try.Task(a.lessonFile(l.Try)), TryReplay: a.lessonReplay(l.Try), Edited: list(edited),
	}
	for _, r := range runs {
		run := lessonRunJSON{
			Title: r.Title, Text: r.Text, Protocol: r.Protocol, Server: r.Server, Clock: clockName(r.Wall),
			File: a.lessonFile(r.Step), Replay: a.lessonReplay(r.Step),
			Digest: r.Digest, Verdicts: r.Check.Verdicts, Moral: r.Moral, Transcript: list(r.Transcript()),
		}
		for _, e := range r.Events() {
			run.Events = append(run.Events, eventJSON{roundedSeconds(e.At), e.Text})
		}
		if r.Finding != nil {
			run.Summary, run.Cause = r.Finding.Summary, newCauseJSON(r.Finding)
		}
		doc.Runs = append(doc.Runs, run)
	}
	return doc
}
