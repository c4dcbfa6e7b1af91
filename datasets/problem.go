package datasets

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"sync"

	"github.com/orient/orient/internal/memory"
)

// Problem is training data with whatever else is known about it.
type Problem struct {
	Train    *Dataset
	Test     *Dataset  // nil without test rows
	Geometry *Geometry // nil for files
	Cubes    *Cubes    // nil unless the problem is nested cubes
}

// Geometry is what a generated problem knows: its clusters are balls, and its planes separate them.
type Geometry struct {
	Normals Matrix    // the w of each plane w.x + w0; no rows if the planes are unknown
	Offsets []float32 // the w0 of each plane

	Centres Matrix
	Class   []int32 // of each cluster
	Radius  float64
	Margin  float64 // the least |w.x + w0| over the balls; at most 0 if a plane cuts one
}

// Orientation writes a cluster's orientation vector to d: for each plane, the
// side (+1 or -1) on which its centre lies.
func (g *Geometry) Orientation(cluster int, d []float32) {
	centre := g.Centres.Row(cluster)
	for plane := range g.Normals.Rows {
		side := float64(g.Offsets[plane])
		for i, w := range g.Normals.Row(plane) {
			side += float64(w) * float64(centre[i])
		}
		d[plane] = float32(math.Copysign(1, side))
	}
}

// balls is the part that generators share: how many rows to draw round each centre.
type balls struct {
	spec          string
	samples, test int
	radius        float64
	seed          uint64
}

// check refuses bad counts, and a problem too large to hold, before anything is allocated.
func (b balls) check(clusters, classes, dim, planes float64, remedy string) error {
	switch {
	case b.samples < 1:
		return fmt.Errorf("%s: samples must be at least 1", b.spec)
	case b.test < 0:
		return fmt.Errorf("%s: test must be at least 0", b.spec)
	case !(b.radius >= 0 && b.radius <= 1e30):
		return fmt.Errorf("%s: radius must be between 0 and 1e30", b.spec)
	}
	const perName = 64 // bytes for the name of a class or column
	rows := clusters * (float64(b.samples) + float64(b.test))
	bytes := 4*(rows*(dim+2)+(clusters+planes)*(dim+1)) + perName*(classes+dim)
	if math.IsInf(bytes, 0) || math.IsNaN(bytes) {
		return fmt.Errorf("%s needs more than 1e308 bytes of memory; %s", b.spec, remedy)
	}
	if err := memory.Check(bytes, fmt.Sprintf("%s (%.4g rows)", b.spec, rows), remedy); err != nil {
		return err
	}
	if rows > maxRows {
		return fmt.Errorf("%s has %.4g rows and the limit is %d; %s", b.spec, rows, maxRows, remedy)
	}
	return nil
}

func (b balls) problem(ctx context.Context, g *Geometry, classes int) (*Problem, error) {
	empty := Dataset{Source: b.spec, Label: "class", Classes: make([]string, classes), Layout: Layout{Header: true}}
	for class := range empty.Classes {
		empty.Classes[class] = strconv.Itoa(class)
	}
	for i := range g.Centres.Cols {
		empty.Columns = append(empty.Columns, Column{Name: positionName(i)})
		empty.Layout.Fields = append(empty.Layout.Fields, positionName(i))
	}
	empty.Layout.Fields = append(empty.Layout.Fields, empty.Label)
	p := &Problem{Train: b.draw(ctx, empty, g, trainStream, b.samples), Geometry: g}
	if b.test > 0 {
		p.Test = b.draw(ctx, empty, g, testStream, b.test)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return p, nil
}

// draw fills d with each rows a cluster. Every cluster has its own random
// sequence, so the rows do not depend on how the clusters are shared among threads.
func (b balls) draw(ctx context.Context, d Dataset, g *Geometry, stream, each int) *Dataset {
	m := g.Centres.Rows
	d.X = NewMatrix(m*each, g.Centres.Cols)
	d.Labels, d.Clusters = make([]int32, m*each), make([]int32, m*each)
	threads := min(runtime.GOMAXPROCS(0), m)
	var group sync.WaitGroup
	for t := range threads {
		group.Go(func() {
			var r random
			z := make([]float64, d.X.Cols+2)
			for cluster := m * t / threads; cluster < m*(t+1)/threads; cluster++ {
				r.start(b.seed, stream, cluster)
				for row := cluster * each; row < (cluster+1)*each; row++ {
					if row%4096 == 0 && ctx.Err() != nil {
						return
					}
					r.inBall(d.X.Row(row), g.Centres.Row(cluster), g.Radius, z)
					d.Labels[row], d.Clusters[row] = g.Class[cluster], int32(cluster)
				}
			}
		})
	}
	group.Wait()
	return &d
}

// positionName names column i, counted from 0, of data without a header.
func positionName(i int) string { return "x" + strconv.Itoa(i+1) }
