package history_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/testkit/oracle"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	file, err := os.ReadFile("../testdata/histories/format/" + name)
	require.NoError(t, err)
	return string(file)
}

func decode(t require.TestingT, file string) history.History {
	h, err := history.Decode(strings.NewReader(file), history.DecodeOptions{})
	require.NoError(t, err)
	return h
}

func encode(t require.TestingT, h history.History) string {
	var file strings.Builder
	require.NoError(t, history.Encode(&file, h))
	return file.String()
}

func TestVersion1StaysReadable(t *testing.T) {
	file := sample(t, "version-1.jsonl")
	h := decode(t, file)
	assert.Equal(t, history.Op{
		Client: "A.1", Node: "A", Kind: history.Acquire, Lock: "stock", Grant: "1", Session: "s1", Return: 2 * time.Millisecond,
		Outcome: history.OK, TTL: 30 * time.Second, Deadline: 5 * time.Second, Token: 7,
	}, h.Ops[0])
	assert.Equal(t, file, encode(t, h))
	assert.Equal(t, "c59d87add98a8770", h.Digest(), "saved schedules hold digests")
}

func TestEncodeThenDecodeChangesNothing(t *testing.T) {
	oracle.Check(t, func(t *rapid.T) {
		d := oracle.Drawn(t, 4, true)
		for _, h := range []history.History{d.Locks(), d.Accesses(), d.Tenures()} {
			h.Ops[0].Text = rapid.String().Draw(t, "text")
			require.Equal(t, h, decode(t, encode(t, h)))
		}
	})
}

func TestDigestSeesFactsOnly(t *testing.T) {
	file := sample(t, "version-1.jsonl")
	want := decode(t, file).Digest()

	h := decode(t, file)
	h.Protocol, h.Ops[1].Text, h.Ops[3].Error = "other", "other", "other"
	slices.Reverse(h.Ops)
	assert.Equal(t, want, h.Digest())

	for i, change := range []func(*history.Op){
		func(op *history.Op) { op.Client, op.Node = "A.", "1A" }, func(op *history.Op) { op.Kind = history.Renew },
		func(op *history.Op) { op.Lock = "" }, func(op *history.Op) { op.Grant = "" }, func(op *history.Op) { op.Session = "" },
		func(op *history.Op) { op.Call++ }, func(op *history.Op) { op.Return++ }, func(op *history.Op) { op.Outcome = history.No },
		func(op *history.Op) { op.TTL++ }, func(op *history.Op) { op.Until++ }, func(op *history.Op) { op.Deadline++ },
		func(op *history.Op) { op.Shared = true }, func(op *history.Op) { op.Token++ }, func(op *history.Op) { op.Value++ },
		func(op *history.Op) { op.Fault = "pause" }, func(op *history.Op) { op.Renewed = true }, func(op *history.Op) { op.SessionTTL++ },
	} {
		h := decode(t, file)
		change(&h.Ops[0])
		assert.NotEqual(t, want, h.Digest(), i)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(s string) string {
		s, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		require.NoError(t, err)
		return s
	}
	for _, name := range []string{"version-1.jsonl", "version-2.jsonl", "jepsen.edn", "jepsen.txt"} {
		clean := sample(t, name)
		for variant, file := range map[string]string{
			"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
			"CR":              strings.ReplaceAll(clean, "\n", "\r"),
			"BOM":             "\ufeff" + clean,
			"UTF-16":          utf16(clean),
			"blank lines":     "\n \n" + strings.ReplaceAll(clean, "\n", " \n\n"),
			"no last newline": strings.TrimSpace(clean),
			"a comment":       "; from the nightly run\n" + clean,
		} {
			h, err := history.Decode(iotest.OneByteReader(strings.NewReader(file)), history.DecodeOptions{})
			require.NoError(t, err, "%s, %s", name, variant)
			assert.Equal(t, decode(t, clean), h, "%s, %s", name, variant)
		}
	}
}

func TestJoinedFilesAndEveryKindOfComment(t *testing.T) {
	const a, b = `{"client":"A","op":"expire","call":1}` + "\n", `{"client":"B","op":"expire","call":2}` + "\n"
	for _, between := range []string{"\ufeff", "# a\n", "// a\n", "; a\n"} {
		assert.Equal(t, decode(t, a+b), decode(t, between+a+between+b), between)
	}
}

func TestLinesAsPeopleTypeThem(t *testing.T) {
	want := []history.Op{{
		Client: "7", Kind: history.Acquire, Grant: "1", Return: 1500 * time.Millisecond,
		Outcome: history.OK, TTL: 30 * time.Second, Token: 9007199254740993,
	}}
	const (
		start = `{"client":"7","op":"acquire","grant":"1","outcome":"ok",`
		end   = `,"ttl":"30s","token":9007199254740993}`
	)
	for _, line := range []string{
		start + `"call":0,"return":1500000000,"ttl":30000000000,"token":9007199254740993}`,
		`{ "Client": 7, "OP": "Acquire", "grant": 1, "call": "0s", "return": "1.5 s", "outcome": "OK", ` +
			`"ttl": "30 S", "token": "9007199254740993" }`,
		start + `"call":0.0,"return":1.5e9,"ttl":3e10,"token":9007199254740993.0,` +
			`"mode":"exclusive","lock":null,"until":0,"_host":{"a":[1]}}`,
		start + `"call":"2026-03-04T12:00:00+02:00","return":"2026-03-04 10:00:01.5z"` + end,
		start + `"call":"2026-03-04T12:00:00+0200","return":"2026-03-04T04:30:01.5-0530"` + end,
		start + `"call":1772618400000000000,"return":"2026-03-04T10:00:01.500000Z"` + end,
	} {
		assert.Equal(t, want, decode(t, line).Ops, line)
	}
}

func TestDefaults(t *testing.T) {
	h, err := history.Decode(strings.NewReader(`
{"client":"A","op":"acquire","grant":"1","call":1}
{"client":"A","op":"renew","grant":"1","call":2,"until":9}
{"client":"A","op":"stop","grant":"1","call":3}`), history.DecodeOptions{TTL: time.Second})
	require.NoError(t, err)
	assert.Equal(t, []history.Op{
		{Client: "A", Kind: history.Acquire, Grant: "1", Call: 1, Return: history.Never, Outcome: history.Unknown, TTL: time.Second},
		{Client: "A", Kind: history.Renew, Grant: "1", Call: 2, Return: history.Never, Outcome: history.Unknown, Until: 9},
		{Client: "A", Kind: history.Stop, Grant: "1", Call: 3, Return: 3},
	}, h.Ops)
}

func TestALeaseThatEndsAtTheOriginStillEnds(t *testing.T) {
	h := decode(t, `{"client":"A","op":"acquire","grant":"1","call":"2026-03-04T10:00:00Z","until":"2026-03-04T10:00:00Z"}`)
	assert.Negative(t, h.Ops[0].Until)
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	const good = `{"client":"A","op":"acquire","grant":"1","call":1,"return":2,"outcome":"ok"}`
	with := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for second, want := range map[string]string{
		good[:40]:                    "not valid JSON: unexpected end of JSON input",
		with("}", ",}"):              "not valid JSON: invalid character '}'",
		good + good:                  "not valid JSON",
		"{":                          "a history has one whole JSON object a line",
		"[" + good + "]":             "is not JSON Lines",
		"client,op":                  `"client,op" is not JSON Lines`,
		with(`"A"`, "\"\xe9\""):      "not UTF-8",
		with(`"A"`, "\"\x00\""):      "not UTF-8",
		with(`"client":"A",`, ""):    `missing field "client"`,
		with(`"op":"acquire",`, ""):  `missing field "op"`,
		with(`"grant":"1",`, ""):     `missing field "grant"`,
		with(`"call":1,`, ""):        `missing field "call"`,
		with(`"return":2,`, ""):      `missing field "return"`,
		with(`,"outcome":"ok"`, ""):  `missing field "outcome"`,
		with("acquire", "read"):      `missing field "value"`,
		with(`"call":1`, `"call":3`): "the return is 1ns before the call",
		with(`"A"`, `"B"`):           `grant "1" is used by two clients, "A" and "B"`,
		good:                         `grant "1" is acquired again before its first acquire had succeeded`,
		with(`"acquire"`, `"release","lock":"x"`):  `grant "1" is used here on the lock "x", but was acquired on the lock ""`,
		with("acquire", "acqire"):                  `unknown op "acqire": did you mean "acquire"`,
		with(`"ok"`, `"done"`):                     `only a release can have the outcome "done"`,
		with("}", `,"tll":5}`):                     `unknown field "tll": did you mean "ttl"`,
		with("}", `,"Call":1}`):                    `the field "call" is given twice`,
		with("}", `,"ttl":"-1s"}`):                 "the ttl is negative",
		with("}", `,"ttl":"soon"}`):                `"ttl" is "soon", and must be whole nanoseconds`,
		with("}", `,"token":1e999999999}`):         "must be a whole number",
		with("}", `,"mode":"read"}`):               `unknown mode "read"`,
		with("}", `,"protocol":"x"}`):              "belongs in a header",
		with(`"A"`, "[1]"):                         `"client" is [1], and must be a string`,
		with(":1,", ":1.5,"):                       `"call" is 1.5, and must be whole nanoseconds`,
		with(":1,", `:"2026-03-04T10:00:00",`):     "an RFC 3339 time with its zone",
		with(":2,", `:"2026-03-04T10:00:00Z",`):    "use one kind of time throughout",
		with(":1,", ":-9000000000000000000,"):      "past the limit of 146 years",
		`{"version":4}`:                            "the file is version 4",
		`{"version":1,"client":"A"}`:               "does not belong in a header",
		`{"_x":` + strings.Repeat("[", 100):        "the nesting is over the limit",
		with("A", strings.Repeat("A", (1<<20)+10)): "the line is over the limit",
	} {
		_, err := history.Decode(strings.NewReader(good+"\n\n"+second), history.DecodeOptions{})
		require.ErrorContains(t, err, want)
		assert.True(t, strings.HasPrefix(err.Error(), "line 3: "), err.Error())
	}
}

func TestTheFirstOfSeveralErrorsIsNamed(t *testing.T) {
	const good = `{"client":"A","op":"expire","call":1}`
	bad := []string{good[:9], `{"op":"expire","call":1}`, "\xe9"} // each is caught at another stage
	oracle.Check(t, func(t *rapid.T) {
		lines := slices.Repeat([]string{good}, 2000) // several batches
		at := rapid.SliceOfN(rapid.IntRange(0, len(lines)-1), 1, 3).Draw(t, "at")
		for _, i := range at {
			lines[i] = rapid.SampledFrom(bad).Draw(t, "line")
		}
		_, err := history.Decode(strings.NewReader(strings.Join(lines, "\n")), history.DecodeOptions{})
		require.Error(t, err)
		assert.Equal(t, []string{fmt.Sprintf("line %d: ", slices.Min(at)+1)}, regexp.MustCompile(`line \d+: `).FindAllString(err.Error(), -1))
	})
}

func TestNestingIsAllowedUpToTheLimit(t *testing.T) {
	nested := func(levels int) io.Reader {
		lists := strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1)
		return strings.NewReader(`{"client":"A","op":"expire","call":1,"text":"[[[","_x":` + lists + "}")
	}
	_, err := history.Decode(nested(64), history.DecodeOptions{})
	require.NoError(t, err)
	_, err = history.Decode(nested(65), history.DecodeOptions{})
	assert.EqualError(t, err, "line 1: the nesting is over the limit of 64 levels")
}

func TestAGrantIsNotReusedAfterItsRelease(t *testing.T) {
	_, err := history.Decode(strings.NewReader(`{"client":"A","op":"acquire","grant":"1","call":1,"return":2,"outcome":"ok"}
{"client":"A","op":"acquire","grant":"1","call":5,"return":6,"outcome":"ok"}
{"client":"A","op":"release","grant":"1","call":3,"return":4,"outcome":"ok"}`), history.DecodeOptions{})
	assert.ErrorContains(t, err, `line 2: grant "1" is acquired again after its release`)
}

func TestAFileWithNothingInItIsRefused(t *testing.T) {
	for _, file := range []string{"", "\n", `{"version":1}`} {
		_, err := history.Decode(strings.NewReader(file), history.DecodeOptions{})
		assert.EqualError(t, err, "the file has no operations")
	}
}

func TestTooManyClientsAreRefused(t *testing.T) {
	var file strings.Builder
	for c := range 100_001 {
		fmt.Fprintf(&file, `{"client":%d,"op":"expire","call":1}`+"\n", c)
	}
	_, err := history.Decode(strings.NewReader(file.String()), history.DecodeOptions{})
	assert.EqualError(t, err, "line 100001: the file is over the limit of 100000 clients")
}

func TestAFailedReadIsNotTakenForTheEnd(t *testing.T) {
	failure := errors.New("disk on fire")
	for _, line := range []string{`{"client":"A","op":"expire","call":1}`, `{:type :info, :f :kill, :process :nemesis}`} {
		file := strings.Repeat(line+"\n", 3000) + line[:9]
		_, err := history.Decode(io.MultiReader(strings.NewReader(file), iotest.ErrReader(failure)), history.DecodeOptions{})
		assert.ErrorIs(t, err, failure)
	}
}

// BenchmarkDecode reads a million operations of JSON Lines.
func BenchmarkDecode(b *testing.B) {
	file := encode(b, oracle.Service{Ops: 1_000_000, Clients: 50, Unknown: 100}.History())
	b.SetBytes(int64(len(file)))
	b.ReportAllocs()
	for b.Loop() {
		decode(b, file)
	}
}
