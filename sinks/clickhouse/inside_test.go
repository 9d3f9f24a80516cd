package clickhouse

import "context"

// ReplicatedStatements returns what makes a new store on a cluster that has a Keeper, with and without ON CLUSTER.
func ReplicatedStatements(views []string) (onCluster, onOne []string, err error) {
	l := layout{cluster: "pair", weights: "1,1", replicated: true}
	statements, err := l.pending(DefaultDatabase, 0, 0, views)
	for _, s := range append(statements, l.createDatabase(DefaultDatabase)) {
		onCluster, onOne = append(onCluster, s.onCluster(l.cluster)), append(onOne, s.head+s.tail)
	}
	return onCluster, onOne, err
}

// RunAsMigration runs statements as a further migration would.
func (c *Client) RunAsMigration(ctx context.Context, texts ...string) error {
	s, err := c.layout.spreaderAfter(DefaultDatabase, len(migrations()))
	if err != nil {
		return err
	}
	statements, err := s.spread(texts...)
	if err != nil {
		return err
	}
	return c.run(ctx, statements, nil)
}
