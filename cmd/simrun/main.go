// Simrun shows what a distributed lock does when things go wrong. Run it with
// no arguments for the main job, and with --help for the rest.
package main

import (
	"os"

	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/cli/command"
	"github.com/locksim/locksim/internal/recipe"
	_ "github.com/locksim/locksim/protocols" // the catalogue
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/servers/etcd"
	"github.com/locksim/locksim/sim/servers/mysql"
	"github.com/locksim/locksim/sim/servers/postgres"
	"github.com/locksim/locksim/sim/servers/redis"
	"github.com/locksim/locksim/sim/servers/zookeeper"
)

// networkServers are those that an adapter reaches by an address.
var networkServers = map[string]func() sim.Server{
	"etcd": etcd.Server, "mysql": mysql.Server, "postgres": postgres.Server,
	"redis": redis.Server, "valkey": redis.Valkey, "zookeeper": zookeeper.Server,
}

func main() {
	os.Exit(command.Execute(&cli.App{Catalogue: recipe.All(), Exec: cli.Exec{Known: networkServers}}, rootCommand))
}
