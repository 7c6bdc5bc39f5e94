package etcd

import (
	"testing"

	"github.com/locksim/locksim/internal/testkit/recipetest"
)

func TestReadingTheServersStateIsUnnoticed(t *testing.T) {
	for name, cases := range map[string]int{"etcd-cas-fenced": 4, "etcd-concurrency": 4} {
		t.Run(name, func(t *testing.T) {
			p := recipetest.Named(t, name).Protocol
			recipetest.Unnoticed(t, p, "all", cases)
			recipetest.Unnoticed(t, p, "restart,failover", 2)
		})
	}
}
