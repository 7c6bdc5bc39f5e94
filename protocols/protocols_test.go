package protocols_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/protocols"
	"github.com/locksim/locksim/protocols/db"
	"github.com/locksim/locksim/protocols/etcd"
	"github.com/locksim/locksim/protocols/redis"
	"github.com/locksim/locksim/protocols/zookeeper"
	"github.com/locksim/locksim/sim"
)

func namesOf(list []sim.Protocol) (names []string) {
	for _, p := range list {
		names = append(names, p.Name)
	}
	return names
}

func TestTheCatalogueIsEveryFamilyInOrderOfName(t *testing.T) {
	want := namesOf(slices.Concat(db.All(), etcd.All(), redis.All(), zookeeper.All()))
	slices.Sort(want)
	assert.Subset(t, want, []string{"sqlite-row", "etcd-cas", "redis-nx", "zk-queue"})
	assert.Equal(t, want, namesOf(protocols.All()))
}

func TestLookupFindsAProtocolOrNamesTheNearest(t *testing.T) {
	p, err := protocols.Lookup("etcd-cas")
	require.NoError(t, err)
	assert.Equal(t, "etcd-cas", p.Name)
	_, err = protocols.Lookup("etcd-cass")
	assert.ErrorContains(t, err, `"etcd-cas"`)
}
