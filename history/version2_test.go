package history_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
)

func TestVersion2StaysReadable(t *testing.T) {
	file := sample(t, "version-2.jsonl")
	h := decode(t, file)
	assert.Equal(t, history.Op{
		Client: "A.1", Node: "A", Kind: history.Acquire, Lock: "stock", Grant: "1", Session: "s1", Return: 2 * time.Millisecond,
		Outcome: history.OK, SessionTTL: 30 * time.Second, Renewed: true,
	}, h.Ops[0])
	assert.Equal(t, file, encode(t, h))
	assert.Equal(t, "9988a32bfeaa9caf", h.Digest(), "saved schedules hold digests")
}

func TestOnlyWhatIsNewNeedsVersion2(t *testing.T) {
	const start = `{"client":"A","grant":"1","call":"1s","return":"2s","outcome":"ok",`
	for rest, want := range map[string]string{
		`"op":"acquire","ttl":"30s","renewed":false}`: `{"version":1}`,
		`"op":"acquire","renewed":true}`:              `{"version":2}`,
		`"op":"acquire","renewed":"TRUE"}`:            `{"version":2}`,
		`"op":"acquire","session_ttl":"30s"}`:         `{"version":2}`,
		`"op":"check"}`:                               `{"version":2}`,
	} {
		header, _, _ := strings.Cut(encode(t, decode(t, `{"version":2}`+"\n"+start+rest)), "\n")
		assert.Equal(t, want, header, rest)
	}
}

func TestDefaultsOfVersion2(t *testing.T) {
	h, err := history.Decode(strings.NewReader(`{"version":2,"unit":"s"}
{"client":"A","op":"acquire","grant":"1","call":1,"return":2,"outcome":"ok","session_ttl":30}
{"client":"A","op":"check","grant":"1","call":3,"outcome":"no"}`), history.DecodeOptions{TTL: time.Second})
	require.NoError(t, err)
	const s = time.Second
	assert.Equal(t, []history.Op{
		{Client: "A", Kind: history.Acquire, Grant: "1", Call: s, Return: 2 * s, Outcome: history.OK, SessionTTL: 30 * s},
		{Client: "A", Kind: history.Check, Grant: "1", Call: 3 * s, Return: 3 * s, Outcome: history.No},
	}, h.Ops)
}

func TestErrorsOfVersion2NameTheLineAndTheCause(t *testing.T) {
	const (
		first   = `{"client":"A","op":"acquire","grant":"1","call":"1s","return":"2s","outcome":"ok"}`
		acquire = `{"client":"B","op":"acquire","grant":"2","call":"3s",`
		check   = `{"op":"check","call":"3s",`
	)
	for second, want := range map[string]string{
		acquire + `"renewed":"often"}`:                                    `"renewed" is "often", and must be true or false`,
		acquire + `"session_ttl":"-1s"}`:                                  "the session_ttl is negative",
		acquire + `"session_ttl":"soon"}`:                                 `"session_ttl" is "soon"`,
		acquire + `"session_ttl":30}`:                                     `"session_ttl" is 30`,
		acquire + `"sessionttl":"30s"}`:                                   `did you mean "session_ttl"`,
		check + `"client":"A","grant":"1"}`:                               `missing field "outcome"`,
		check + `"client":"A","outcome":"ok"}`:                            `missing field "grant"`,
		check + `"client":"A","grant":"1","outcome":"done"}`:              `only a release can have the outcome "done"`,
		check + `"client":"B","grant":"1","outcome":"ok"}`:                "is used by two clients",
		check + `"client":"A","grant":"1","outcome":"ok","lock":"x"}`:     `is used here on the lock "x"`,
		check + `"client":"A","grant":"1","outcome":"ok","renewed":true}`: `only an acquire can be "renewed"`,
		check + `"client":"A","grant":"1","outcome":"ok","return":"1s"}`:  "the return is 2s before the call",
	} {
		_, err := history.Decode(strings.NewReader(first+"\n\n"+second), history.DecodeOptions{})
		require.ErrorContains(t, err, want)
		assert.True(t, strings.HasPrefix(err.Error(), "line 3: "), err.Error())
	}
}

func TestACheckThatWasAnsweredHasAReturn(t *testing.T) {
	h := history.History{Ops: []history.Op{{Client: "A", Kind: history.Check, Grant: "1", Return: history.Never, Outcome: history.No}}}
	assert.ErrorContains(t, h.Validate(), `missing field "return"`)
}

func TestStampsThatAreTooSmallForASessionAreRefused(t *testing.T) {
	_, err := history.Decode(strings.NewReader(`
{"client":"A","op":"acquire","grant":"1","call":0,"return":5,"outcome":"ok","session_ttl":"30s"}
{"client":"A","op":"release","grant":"1","call":60000,"return":60005,"outcome":"done"}`), history.DecodeOptions{})
	assert.ErrorContains(t, err, `"unit"`)
}
