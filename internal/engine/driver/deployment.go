package driver

import (
	"errors"
	"fmt"
	"strings"

	"github.com/locksim/locksim/internal/text"
)

// A Deployment is how a user runs a server. The zero Deployment is locksim's own.
type Deployment struct {
	// Topology is one of the Topologies in the server's Traits, or empty.
	Topology string
	// Config is the server's settings, in its own format.
	Config string
}

// A Deployable is a Driver that can run a server as a user does.
type Deployable interface {
	// Deployment is the driver's own. Its Config has only the settings, each on a line that ends with "\n".
	Deployment() Deployment
	// Deploy returns the driver of a deployment, in place of this one's. The Config has "\n" for each line's end. Deploy starts
	// nothing, and refuses each setting that would break the simulation or reach outside the server's folder: see [RefuseSetting].
	Deploy(Deployment) (Driver, error)
}

// MaxConfig bounds a Config, in bytes. Redis's own sample file has a tenth of that.
const MaxConfig = 1 << 20

// Deploy returns d with those parts of a deployment that are not empty in place of its own.
func Deploy(d Driver, change Deployment) (Driver, error) {
	if change == (Deployment{}) {
		return d, nil
	}
	deployable, ok := d.(Deployable)
	if !ok {
		return nil, fmt.Errorf("%s takes no settings and has no topology", d.Name())
	}
	deployment := deployable.Deployment()
	if change.Topology != "" {
		if len(d.Traits().Topologies) == 0 {
			return nil, fmt.Errorf("%s has no topology", d.Name())
		}
		topology, err := text.Find("topology", change.Topology, d.Traits().Topologies)
		if err != nil {
			return nil, err
		}
		deployment.Topology = topology
	}
	if len(change.Config) > MaxConfig {
		return nil, errors.New("the settings are longer than 1 MiB, the limit")
	}
	if change.Config != "" {
		deployment.Config = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u00a0", " ").Replace(change.Config)
	}
	return deployable.Deploy(deployment)
}

// DeploymentOf returns a driver's own deployment.
func DeploymentOf(d Driver) Deployment {
	deployable, ok := d.(Deployable)
	if !ok {
		return Deployment{}
	}
	return deployable.Deployment()
}

// The usual reasons for which a setting is refused.
const (
	ReachesOutside   = "it reaches outside the server's folder"
	BreaksSimulation = "it would break the simulation"
	NotKnownSafe     = "locksim does not know it to be safe in a simulation"
)

// RefuseSetting returns the error for the setting on a line, counted from 1. Join those of one Config, so that a user sees them all.
func RefuseSetting(line int, name, why string) error {
	const longestName = 80
	return fmt.Errorf("line %d: %s is refused: %s", line, text.Safe(text.Shorten(name, longestName)), why)
}
