package web

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"rallylog/ingest"
	"rallylog/internal/pipeline"
)

// backlogTimeout keeps a NATS that hangs from failing the whole scrape.
const backlogTimeout = 2 * time.Second

// metrics reads the run at each scrape.
type metrics struct{ run *pipeline.Run }

// Describe names nothing ahead, since some series are absent while their value is unknown.
func (metrics) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (m metrics) Collect(out chan<- prometheus.Metric) {
	report, s := m.run.Report(), series{out: out}
	for _, status := range report.Collectors {
		series{out, prometheus.Labels{"collector": status.Name}}.collector(status)
	}
	s.gauge("loader_up", "1 unless loading into ClickHouse fails.", oneIf(report.Trouble == ""))
	s.counter("loader_rounds_total", "Rounds of loading and deriving that this process has completed.", float64(report.Rounds))
	s.counter("loader_events_total", "Events in those rounds.", float64(report.Loaded))
	s.counter("loader_seconds_total", "Time spent in those rounds.", report.Busy.Seconds())
	s.gauge("queue_up", "1 while the queue takes data.", oneIf(report.Congestion == ""))

	ctx, cancel := context.WithTimeout(context.Background(), backlogTimeout)
	defer cancel()
	if backlog, err := m.run.Backlog(ctx); err == nil {
		s.gauge("queue_packs", "Packs that the views do not show yet.", float64(backlog.Packs))
		s.gauge("queue_bytes", "The size of those packs.", float64(backlog.Bytes))
		s.gauge("queue_lag_seconds", "The age of the oldest of them, or 0.", backlog.Lag().Seconds())
	}
}

// series sends values that share their labels.
type series struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (s series) collector(status ingest.Status) {
	s.gauge("collector_up", "1 if the collector is running or finished.", oneIf(status.State == ingest.Running || status.State == ingest.Finished))
	s.counter("collector_events_total", "Events collected, repeats included.", float64(status.Events))
	s.counter("collector_rejects_total", "Records that could not be read.", float64(status.Rejects))
	s.counter("collector_restarts_total", "Failures after which the collector was restarted.", float64(status.Restarts))
	if !status.CaughtUp.IsZero() {
		s.gauge("collector_lag_seconds", "Time since the source was last known to be read in full.", status.Lag.Seconds())
	}
	if !status.LastErrorAt.IsZero() {
		s.gauge("collector_last_error_timestamp_seconds", "When the collector last failed or warned.", float64(status.LastErrorAt.Unix()))
	}
}

func (s series) gauge(name, help string, value float64) {
	s.send(prometheus.GaugeValue, name, help, value)
}

func (s series) counter(name, help string, value float64) {
	s.send(prometheus.CounterValue, name, help, value)
}

func (s series) send(kind prometheus.ValueType, name, help string, value float64) {
	s.out <- prometheus.MustNewConstMetric(prometheus.NewDesc("rallylog_"+name, help, nil, s.labels), kind, value)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
