package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
)

// DeploymentFlags are --topology and --server-config, as typed.
type DeploymentFlags struct {
	Topology string
	Files    []string
}

// words returns the flags that give f again.
func (f DeploymentFlags) words() (words []string) {
	if f.Topology != "" {
		words = append(words, "--topology", f.Topology)
	}
	for _, path := range f.Files {
		words = append(words, "--server-config", path)
	}
	return words
}

// suits reports whether p can have the topology of f.
func (f DeploymentFlags) suits(p search.Protocol) bool {
	_, err := deployment{topology: f.Topology}.on(p)
	return err == nil
}

// deploy gives each of protocols, in place, the deployment of the flags.
func (a *App) deploy(ctx context.Context, protocols []search.Protocol) error {
	d := deployment{topology: a.Deployment.Topology}
	for _, path := range a.Deployment.Files {
		if path == "" {
			return errors.New("--server-config must name a file")
		}
		config, err := readInput(ctx, path, a.Stdin, seedfile.ReadText)
		if err != nil {
			return err
		}
		d.configs, d.sources = append(d.configs, string(config)), append(d.sources, inputName(path))
	}
	for i, p := range protocols {
		deployed, err := d.on(p)
		if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		protocols[i] = deployed
	}
	return nil
}

// A deployment is a topology and settings for a protocol, from outside its code.
type deployment struct {
	topology string
	// configs has one text for all the servers, or one for each. sources names the file of each.
	configs, sources []string
}

// errOwnDeployment refuses to replace what a protocol's code gives it. Worker processes and replays would go by the code.
var errOwnDeployment = errors.New("the protocol's code gives it another, so change that")

// on returns p with d. It leaves a protocol that cannot run for the search to report.
func (d deployment) on(p search.Protocol) (search.Protocol, error) {
	if p.Protocol.Validate() != nil {
		return p, nil
	}
	ownTopology, ownConfigs := p.Deployment()
	deployed, err := p.Deploy(d.topology, nil)
	if err != nil {
		return p, inSource("--topology", err)
	}
	// Empty texts change nothing, so this checks only their number.
	if _, err := deployed.Deploy("", make([]string, len(d.configs))); err != nil {
		return p, inSource("--server-config", err)
	}
	// The files are applied one by one, so that an error can name its own.
	for i, config := range d.configs {
		alone := make([]string, len(d.configs))
		alone[i] = config
		deployed, err = deployed.Deploy("", alone)
		if err != nil {
			return p, inSource(d.sources[i], err)
		}
	}
	topology, configs := deployed.Deployment()
	switch {
	case ownTopology != "" && topology != ownTopology:
		return p, fmt.Errorf("--topology: %w", errOwnDeployment)
	case ownConfigs != nil && !slices.Equal(configs, ownConfigs):
		return p, fmt.Errorf("--server-config: %w", errOwnDeployment)
	}
	p.Protocol = deployed
	return p, nil
}

// inSource rewrites an error from Deploy so that each of its lines names a file or a flag, and not a schedule's field.
func inSource(source string, err error) error {
	if invalid, ok := errors.AsType[*schedule.Error](err); ok {
		err = invalid.Err
	}
	return errors.New(source + ": " + strings.ReplaceAll(err.Error(), "\n", "\n"+source+": "))
}
