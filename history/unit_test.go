package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
)

// A clock writes the time at ms milliseconds into a log.
type clock func(ms int64) string

const (
	march2026 = 1772618400 * time.Second
	plainV1   = `{"version":1}` + "\n"
)

// counting returns a clock that reads start when the log begins, and counts in unit.
func counting(start, unit time.Duration) clock {
	return func(ms int64) string { return fmt.Sprint(int64((start + time.Duration(ms)*time.Millisecond) / unit)) }
}

var (
	epochS, epochMS  = counting(march2026, time.Second), counting(march2026, time.Millisecond)
	epochUS, epochNS = counting(march2026, time.Microsecond), counting(march2026, 1)
	sinceStart       = counting(0, 1)
)

func fractional(ms int64) string { return fmt.Sprintf("%d.%03d", 1772618400+ms/1000, ms%1000) }

func withUnit(ms int64) string { return fmt.Sprintf(`"%dms"`, ms) }

// hold returns two lines: an acquire at ms that takes 2 ms, and its release a minute later.
func hold(at clock, client string, ms int64, more string) string {
	return fmt.Sprintf(`{"client":%[1]q,"op":"acquire","grant":%[1]q,"call":%s,"return":%s,"outcome":"ok"%s}
{"client":%[1]q,"op":"release","grant":%[1]q,"call":%[5]s,"return":%s,"outcome":"done"}
`, client, at(ms), at(ms+2), more, at(ms+60_000), at(ms+60_002))
}

// handover returns a log in which B gets the lock 40 s after A.
func handover(at clock, more string) string {
	return hold(at, "A", 0, more) + hold(at, "B", 40_000, more)
}

const ttl30 = `,"ttl":"30s"`

func TestEveryUnitGivesTheSameHistory(t *testing.T) {
	want := decode(t, handover(withUnit, ttl30))
	require.Equal(t, checker.OK, verdicts(t, want)[checker.Lease])
	for name, c := range map[string]struct{ file, assumed string }{
		"epoch ms":            {handover(epochMS, ttl30), "milliseconds since 1970"},
		"epoch ms in strings": {handover(func(ms int64) string { return `"` + epochMS(ms) + `"` }, ttl30), "milliseconds since 1970"},
		"epoch ms, ttl in ns": {handover(epochMS, `,"ttl":30000000000`), "milliseconds since 1970"},
		"epoch ms, joined": {
			plainV1 + hold(epochMS, "A", 0, ttl30) + plainV1 + hold(epochMS, "B", 40_000, ttl30), "milliseconds since 1970",
		},
		"epoch us":            {handover(epochUS, ttl30), "microseconds since 1970"},
		"fractional seconds":  {handover(fractional, ttl30), " seconds since 1970"},
		"as Java prints them": {handover(func(ms int64) string { return "1." + epochMS(ms)[1:] + "E9" }, ttl30), " seconds since 1970"},
		"epoch ns":            {handover(epochNS, ttl30), ""},
		"declared":            {`{"version":1,"unit":"ms"}` + "\n" + handover(counting(0, time.Millisecond), `,"ttl":30000`), ""},
		"declared in parts": {
			`{"version":1,"unit":"s"}` + "\n" + hold(fractional, "A", 0, `,"ttl":30`) +
				`{"version":1,"unit":"us"}` + "\n" + hold(epochUS, "B", 40_000, ttl30), "",
		},
	} {
		h := decode(t, c.file)
		assert.Equal(t, want.Ops, h.Ops, name)
		assert.Contains(t, strings.Join(h.Assumed, ""), c.assumed, name)
		assert.Equal(t, c.assumed == "", h.Assumed == nil, name)
	}
}

func TestADeclaredUnitStaysReadable(t *testing.T) {
	assert.Equal(t, []history.Op{{
		Client: "A", Kind: history.Acquire, Grant: "1", Call: time.Second, Return: 1002500 * time.Microsecond,
		Outcome: history.OK, TTL: 30 * time.Second, Deadline: 6 * time.Second,
	}}, decode(t, sample(t, "unit.jsonl")).Ops)
}

func TestBoundsAreInTheUnitOfTheStamps(t *testing.T) {
	h := decode(t, hold(epochMS, "A", 0, `,"until":`+epochMS(30_000)+`,"deadline":`+epochMS(5000)))
	assert.Equal(t, []time.Duration{30 * time.Second, 5 * time.Second}, []time.Duration{h.Ops[0].Until, h.Ops[0].Deadline})
}

func TestALongFileKeepsItsUnit(t *testing.T) {
	var file strings.Builder
	for n := range int64(1000) {
		file.WriteString(hold(epochMS, fmt.Sprint(n), n*70_000, ttl30))
	}
	assert.Equal(t, 999*70*time.Second, decode(t, file.String()).Ops[1998].Call)

	_, err := history.Decode(strings.NewReader(file.String()+hold(epochUS, "B", 0, ttl30)), history.DecodeOptions{})
	assert.ErrorContains(t, err,
		`line 2001: "call" is 1772618400000000, and must be milliseconds since 1970, like the file's first times`)
}

func TestNanosecondsStayNanoseconds(t *testing.T) {
	for _, start := range []time.Duration{0, 1772618400, 1772618400_000, 1772618400_000_000} {
		h := decode(t, handover(counting(start, 1), `,"ttl":30000000000`))
		assert.Equal(t, []time.Duration{start + 40*time.Second, 30 * time.Second}, []time.Duration{h.Ops[2].Call, h.Ops[2].TTL}, start)
		assert.Equal(t, h.Digest(), decode(t, handover(counting(start, 1), ttl30)).Digest(), start)
	}
	for want, file := range map[time.Duration]string{
		30 * time.Millisecond: handover(epochNS, `,"ttl":30000000`),
		30:                    handover(sinceStart, `,"ttl":"30ns"`),
		31:                    `{"version":1,"protocol":"x"}` + "\n" + handover(sinceStart, `,"ttl":31`),
		32:                    `{"client":"A","op":"acquire","grant":"1","call":100,"return":102,"outcome":"ok","ttl":32}`,
	} {
		assert.Equal(t, want, decode(t, file).Ops[0].TTL)
	}
	assert.Equal(t, []string{"Plain numbers are nanoseconds, so a ttl of 30000000 is 30ms."},
		decode(t, handover(epochNS, `,"ttl":30000000`)).Assumed)
}

func TestNumbersInDoubtAreRefused(t *testing.T) {
	slowUS := fmt.Sprintf(`{"client":"A","op":"acquire","grant":"1","call":%s,"return":%s,"outcome":"ok","ttl":"30s"}
{"client":"A","op":"stop","grant":"1","call":%s}`, epochUS(0), epochUS(100), epochUS(60_000))
	then := func(first, second clock) string { return hold(first, "A", 0, ttl30) + hold(second, "B", 40_000, ttl30) }
	for _, c := range []struct{ file, want string }{
		{
			handover(withUnit, `,"ttl":30`),
			`line 1: "ttl" is 30, and a plain number is nanoseconds, so the lease would last 30ns: ` +
				`give its unit, as in "30s" or "30ms"`,
		},
		{handover(withUnit, `,"ttl":"30"`), `line 1: "ttl" is 30,`},
		{handover(epochNS, `,"ttl":600000`), `line 1: "ttl" is 600000,`},
		{plainV1 + handover(sinceStart, `,"ttl":30000`), `line 2: "ttl" is 30000,`},
		{hold(withUnit, "A", 0, ttl30) + hold(withUnit, "B", 40_000, `,"ttl":30`), `line 3: "ttl" is 30,`},
		{handover(counting(0, time.Millisecond), `,"ttl":30`), `line 1: "ttl" is 30,`},
		{handover(epochMS, `,"ttl":30000`), `line 1: "ttl" is 30000, in a file whose times are milliseconds since 1970`},
		{handover(epochS, ttl30), `line 1: "call" is 1772618400, which looks like seconds since 1970 (2026-03-04)`},
		{slowUS, `line 1: "call" is 1772618400000000, which looks like microseconds since 1970`},
		{
			handover(counting(0, time.Millisecond), ttl30),
			`line 1: "call" is 0, and a plain number is nanoseconds, so the whole file would last 100.002µs`,
		},
		{then(epochMS, epochUS), `line 3: "call" is 1772618440000000, which looks like microseconds`},
		{then(epochMS, epochS), `line 3: "call" is 1772618440, which looks like seconds`},
		{then(epochNS, epochMS), `line 3: "call" is 1772618440000, which looks like milliseconds`},
		{
			then(epochMS, epochNS),
			`line 3: "call" is a date, but the file's first call is a plain number, which looks like milliseconds`,
		},
		{then(withUnit, epochMS), `line 3: "call" is 1772618440000, which looks like milliseconds`},
		{then(sinceStart, epochMS), `line 3: "call" is 1772618440000, which looks like milliseconds`},
		{then(epochNS, fractional), `line 3: "call" is 1772618440, which looks like seconds`},
		{handover(epochNS, `,"until":`+epochMS(30_000)), `line 1: "until" is 1772618430000, which looks like milliseconds`},
		{handover(epochMS, `,"until":`+epochS(30_000)), `line 1: "until" is 1772618430, and must be milliseconds since 1970`},
		{handover(epochMS, `,"deadline":5000`), `line 1: "deadline" is 5000, and must be milliseconds since 1970`},
		{handover(withUnit, `,"deadline":5000`), `line 1: "deadline" is 5000, and a plain number is nanoseconds since the start`},
		{`{"version":1,"unit":"min"}`, `line 1: "unit" is "min", and must be "s", "ms", "us" or "ns"`},
		{
			`{"version":1,"unit":"s"}` + "\n" + handover(epochMS, ""),
			`line 2: "call" is 1772618400000, and must be within 146 years, as a number of seconds`,
		},
	} {
		_, err := history.Decode(strings.NewReader(c.file), history.DecodeOptions{})
		assert.ErrorContains(t, err, c.want)
	}
}

func TestEncodeDeclaresNanosecondsWhereTheyWouldBeDoubted(t *testing.T) {
	for _, file := range []string{handover(epochMS, ""), handover(epochS, ""), handover(sinceStart, `,"ttl":30`)} {
		h := decode(t, `{"version":1,"unit":"ns"}`+"\n"+file)
		assert.Equal(t, h, decode(t, encode(t, h)))
	}
}
