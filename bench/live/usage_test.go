package live

import "rallylog/bench/meter"

// usage follows the run and its embedded services.
type usage struct {
	*rig
	meter  *meter.Meter
	rounds float64
}

func (r *rig) startMeter() *usage {
	u := &usage{rig: r, meter: meter.Start(), rounds: r.metric("loader_rounds_total")}
	u.meter.Watch("run", r.run.Process.Pid)
	u.meter.WatchServices(r.data)
	return u
}

func (u *usage) sampleMemory() { u.meter.Sample() }

func (u *usage) report() {
	reading := u.meter.Stop()
	for name, used := range reading.Each {
		u.b.ReportMetric(100*float64(used.CPU)/float64(reading.Wall), name+"-%core")
		u.b.ReportMetric(float64(used.Peak)/1e6, name+"-MB")
	}
	u.b.ReportMetric((u.metric("loader_rounds_total")-u.rounds)/reading.Wall.Minutes(), "rounds/min")
	u.b.ReportMetric(0, "ns/op")
}
