package sqlite

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"modernc.org/sqlite"
)

// A request is one statement. On the wire it is a line of JSON, as is its reply.
type request struct {
	SQL  string  `json:"sql"`
	Args []value `json:"args,omitempty"`
	Rows bool    `json:"rows,omitempty"` // a query, not an exec
	// Commit has a failure roll the transaction back, as database/sql expects.
	Commit bool `json:"commit,omitempty"`
}

// pingSQL is a ping, if it is sent as an exec.
const pingSQL = "SELECT 1"

type reply struct {
	Error    string    `json:"error,omitempty"`
	Code     int       `json:"code,omitempty"` // the result code, if the error is SQLite's
	Columns  []string  `json:"columns,omitempty"`
	Rows     [][]value `json:"rows,omitempty"`
	LastID   int64     `json:"last,omitempty"`
	Affected int64     `json:"affected,omitempty"`
}

func errorReply(err error) reply {
	r := reply{Error: err.Error()}
	coded, ok := errors.AsType[*sqlite.Error](err)
	if ok {
		r.Code = coded.Code()
	}
	return r
}

func (r reply) err() error {
	switch {
	case r.Code != 0:
		return newError(r.Error, r.Code)
	case r.Error != "":
		return errors.New(r.Error)
	}
	return nil
}

// A value is a driver.Value as bytes, since JSON would mangle an infinity, a
// large integer or a string that is not UTF-8.
type value struct {
	Name string `json:"name,omitempty"` // of a named argument
	Type string `json:"type"`
	Data []byte `json:"data"`
	// Text takes the place of Data for a string that JSON can carry, so that it shows in the traffic.
	Text string `json:"text,omitempty"`
}

func encode(v driver.Value) (value, error) {
	switch v := v.(type) {
	case nil:
		return value{Type: "null"}, nil
	case int64:
		return value{Type: "int", Data: strconv.AppendInt(nil, v, 10)}, nil
	case float64:
		return value{Type: "real", Data: strconv.AppendFloat(nil, v, 'g', -1, 64)}, nil
	case bool:
		return value{Type: "bool", Data: strconv.AppendBool(nil, v)}, nil
	case string:
		if utf8.ValidString(v) {
			return value{Type: "text", Text: v}, nil
		}
		return value{Type: "text", Data: []byte(v)}, nil
	case []byte:
		return value{Type: "blob", Data: v}, nil
	case time.Time:
		data, err := v.MarshalBinary()
		return value{Type: "time", Data: data}, err
	}
	return value{}, fmt.Errorf("a %T is not a SQL value", v)
}

func (v value) decode() (driver.Value, error) {
	switch v.Type {
	case "null":
		return nil, nil
	case "int":
		return strconv.ParseInt(string(v.Data), 10, 64)
	case "real":
		return strconv.ParseFloat(string(v.Data), 64)
	case "bool":
		return strconv.ParseBool(string(v.Data))
	case "text":
		return v.Text + string(v.Data), nil
	case "blob":
		return v.Data, nil
	case "time":
		var t time.Time
		err := t.UnmarshalBinary(v.Data)
		return t, err
	}
	return nil, fmt.Errorf("%q is not a type of SQL value", v.Type)
}
