package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"rallylog/internal/storetest"
	"rallylog/internal/testkit"
)

var (
	runs      = flag.Int("runs", 0, "make this many seeded runs, in place of the short form; -parallel says how many at once")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first run")
	only      = flag.String("faults", "", "have each seeded run suffer these `names`, with commas between, and no others; or \"cluster\"")
)

const faultsPerRun = 3

func TestMain(m *testing.M) {
	serveNATSIfAsked()
	storetest.Main(m)
}

// plan is what happens to one run. Its seed also picks the moments, and the order in which the data comes.
type plan struct {
	seed   uint64
	layout layout
	faults []fault
}

// seeded has the seeds go through the faults in turn, and adds others at random.
func seeded(seed uint64) plan {
	random := rand.New(rand.NewPCG(seed, 0))
	first := catalog[seed%uint64(len(catalog))]
	p := plan{seed, first.layout, []fault{first}}
	if p.layout == either {
		p.layout = []layout{embedded, outside}[random.IntN(2)]
	}
	for len(p.faults) < faultsPerRun {
		if f := catalog[random.IntN(len(catalog))]; !f.slow && (f.layout == either || f.layout == p.layout) {
			p.faults = append(p.faults, f)
		}
	}
	random.Shuffle(len(p.faults), func(i, j int) { p.faults[i], p.faults[j] = p.faults[j], p.faults[i] })
	return p
}

func named(t *testing.T, seed uint64, names string) plan {
	if names == string(cluster) {
		return plan{seed: seed, layout: cluster}
	}
	p := plan{seed: seed, layout: embedded}
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(catalog, func(f fault) bool { return f.name == name })
		if i < 0 {
			t.Fatalf("there is no fault %q", name)
		}
		if p.faults = append(p.faults, catalog[i]); catalog[i].layout == outside {
			p.layout = outside
		}
	}
	return p
}

func (p plan) has(name string) bool {
	return slices.ContainsFunc(p.faults, func(f fault) bool { return f.name == name })
}

func (p plan) String() string {
	name := fmt.Sprint(p.seed, "/", p.layout)
	for _, f := range p.faults {
		name += "," + f.name
	}
	return name
}

func plans(t *testing.T) (all []plan) {
	if *runs == 0 {
		return []plan{
			named(t, *firstSeed, "kill-migration,kill-collector,kill-nats,kill-clickhouse,delete-queue"),
			named(t, *firstSeed, "lose-reply,kill-loader,cut-nats,full-queue"),
			named(t, *firstSeed, "cluster"),
		}
	}
	for seed := *firstSeed; len(all) < *runs; seed++ {
		if *only != "" {
			all = append(all, named(t, seed, *only))
		} else {
			all = append(all, seeded(seed))
		}
	}
	return all
}

func TestFaultsLoseNothingAndRepeatNothing(t *testing.T) {
	program, all := testkit.Build(t), plans(t)
	pieces := cutHistory(t)
	clean := cleanViews(t, program, pieces)
	for _, p := range all {
		t.Run(p.String(), func(t *testing.T) {
			t.Parallel()
			if p.layout == cluster {
				clusterRun(t, program, pieces, p.seed, clean)
				return
			}
			r := newRig(t, program, pieces, p)
			for _, f := range p.faults {
				t.Log(f.name)
				standing := slices.Clone(r.runs)
				f.inflict(r)
				r.keepOnly(standing)
			}
			r.finish(clean)
		})
	}
}
