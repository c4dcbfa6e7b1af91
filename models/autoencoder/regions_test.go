package autoencoder

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/internal/linear"
)

// mirrored runs the network on points, as a user would.
func mirrored(m *Model, p *datasets.Problem, points datasets.Matrix) datasets.Matrix {
	d := &datasets.Dataset{Columns: p.Train.Columns, X: points}
	return must(m.Decode(context.Background(), backend, must(m.Encode(context.Background(), backend, d))))
}

// nearestCentreIs compares y with every centre.
func nearestCentreIs(g *datasets.Geometry, cluster int, y []float32) bool {
	own := linear.SquaredDistance(y, g.Centres.Row(cluster))
	for other := range g.Centres.Rows {
		if other != cluster && linear.SquaredDistance(y, g.Centres.Row(other)) <= own {
			return false
		}
	}
	return true
}

// pointsOfBall draws points of a cluster's ball, half of them on its surface.
func pointsOfBall(g *datasets.Geometry, cluster, count int, random *rand.Rand) datasets.Matrix {
	points, direction := datasets.NewMatrix(count, g.Centres.Cols), make([]float64, g.Centres.Cols)
	for i := range count {
		for j := range direction {
			direction[j] = random.NormFloat64()
		}
		length := g.Radius * min(2*random.Float64(), 1) / floats.Norm(direction, 2)
		for j, centre := range g.Centres.Row(cluster) {
			points.Row(i)[j] = centre + float32(length*direction[j])
		}
	}
	return points
}

// checkedRegions holds each proof to so many points of its ball, and each counterexample to the running network.
func checkedRegions(t *testing.T, m *Model, p *datasets.Problem, samples int) *Regions {
	t.Helper()
	r, g, random := must(m.Regions(t.Context(), p, 0)), p.Geometry, rand.New(rand.NewPCG(3, 4))
	var points datasets.Matrix
	var owners []int
	for cluster, verdict := range r.Verdicts {
		if verdict == Proved {
			points.Data = append(points.Data, pointsOfBall(g, cluster, samples, random).Data...)
			owners = append(owners, cluster)
		}
	}
	for _, c := range r.Counterexamples {
		points.Data = append(points.Data, c.Point...)
	}
	points.Rows, points.Cols = len(points.Data)/g.Centres.Cols, g.Centres.Cols
	y := mirrored(m, p, points)
	for i := range len(owners) * samples {
		if !nearestCentreIs(g, owners[i/samples], y.Row(i)) {
			t.Fatalf("cluster %d is proved, but its point %v goes to %v", owners[i/samples], points.Row(i), y.Row(i))
		}
	}
	for i, c := range r.Counterexamples {
		own, to := g.Centres.Row(c.Cluster), y.Row(len(owners)*samples+i)
		inside := linear.SquaredDistance(c.Point, own) <= g.Radius*g.Radius
		strays := linear.SquaredDistance(to, g.Centres.Row(c.Rival)) <= linear.SquaredDistance(to, own)
		if !inside || !strays || c.Rival == c.Cluster {
			t.Fatalf("%+v, which goes to %v, is no counterexample", c, to)
		}
	}
	all := r.Proved + r.Refuted + r.Unknown
	if len(r.Counterexamples) != r.Refuted || len(owners) != r.Proved || all != g.Centres.Rows {
		t.Fatalf("the counts do not add up: %+v", r)
	}
	return r
}

func TestTheExactAutoencoderIsProvedOnRotatedCubes(t *testing.T) {
	p := open("cubes:dim=5,levels=2,rotate=1,samples=1,test=0")
	r := checkedRegions(t, must(Exact{}.Model(t.Context(), p)), p, 8)
	if r.Proved != 1024 {
		t.Errorf("proved %d of 1024", r.Proved)
	}
}

func TestTrainingProvesClustersOneAfterAnother(t *testing.T) {
	p, some := open("cubes:dim=4,levels=1"), false
	for _, steps := range []int{0, 100, 200, 400, 4000} {
		m := must(Random{Architecture: models.Architecture{4, 16, 3, 16, 4}, Standardise: true, Seed: 1}.Model(p.Train))
		o := m.Options(p.Train.X.Rows)
		o.Backend, o.Epochs, o.MinSteps = backend, 0, steps
		if steps > 0 {
			must(m.Train(t.Context(), p.Train, nil, o))
		}
		r := checkedRegions(t, m, p, 2000)
		if steps == 0 && r.Refuted != 16 || steps == 4000 && r.Proved != 16 {
			t.Errorf("after %d steps: %+v", steps, r)
		}
		some = some || r.Proved > 0 && r.Refuted > 0
	}
	if !some {
		t.Error("no network was part of the way, where a wrong proof would be likeliest")
	}
}

// stretch returns the autoencoder that multiplies every coordinate by a factor.
func stretch(p *datasets.Problem, factor float32) *Model {
	n := p.Train.X.Cols
	network := must(models.NewNetwork(models.Architecture{n, n, n}, graph.Linear, 1))
	for j := range n {
		network.Layers[0].Weight.Row(j)[j], network.Layers[1].Weight.Row(j)[j] = 1, factor
	}
	return &Model{Schema: must(datasets.Fit(p.Train, datasets.Raw)), Network: network, CodeLayer: 1}
}

// The corners of a cube are 1 from the planes between them, so the identity keeps just the balls of a smaller radius.
func TestTheIdentityIsDecidedOnEachSideOfItsLimit(t *testing.T) {
	for radius, proved := range map[string]int{"0": 8, "0.99": 8, "1.01": 0} {
		p := open("cubes:dim=3,levels=1,rotate=2,samples=1,radius=" + radius)
		r := checkedRegions(t, stretch(p, 1), p, 500)
		if r.Proved != proved || r.Unknown != 0 {
			t.Errorf("radius %s: %+v", radius, r)
		}
	}
}

func TestRegionsSayWhenTheyDoNotKnow(t *testing.T) {
	touching := open("cubes:dim=2,levels=1,rotate=2,samples=1,radius=1")
	m := stretch(touching, 1)
	for _, effort := range []Effort{1e-12, 1e-4} {
		r := must(m.Regions(t.Context(), touching, effort))
		if r.Unknown != 4 {
			t.Errorf("effort %g: %+v", effort, r)
		}
	}
	r := must(stretch(touching, 3e38).Regions(t.Context(), touching, 1e-4))
	if r.Proved != 0 {
		t.Errorf("a network that overflows: %+v", r)
	}
	flowers := &datasets.Problem{Train: iris()}
	if must(stretch(flowers, 1).Regions(t.Context(), flowers, 0)) != nil {
		t.Error("a table has regions")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := m.Regions(ctx, touching, 0)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v when cancelled", err)
	}
}

func TestKeptAgreesWithBruteForce(t *testing.T) {
	p := open("cubes:dim=3,levels=2,samples=10")
	d, m := p.Train, stretch(p, 0.7)
	y := mirrored(m, p, d.X)
	byCentre, byRow := 0.0, 0.0
	for i, cluster := range d.Clusters {
		if nearestCentreIs(p.Geometry, int(cluster), y.Row(i)) {
			byCentre++
		}
		nearest := 0
		for j := range d.X.Rows {
			if linear.SquaredDistance(y.Row(i), d.X.Row(j)) < linear.SquaredDistance(y.Row(i), d.X.Row(nearest)) {
				nearest = j
			}
		}
		if d.Clusters[nearest] == cluster {
			byRow++
		}
	}
	for g, want := range map[*datasets.Geometry]float64{p.Geometry: byCentre / 640, nil: byRow / 640} {
		got, examined, err := m.Kept(t.Context(), backend, d, g, 0)
		if err != nil || got != want || examined != 640 || want < 0.1 || want > 0.9 {
			t.Errorf("kept %g of %d rows, want %g; %v", got, examined, want, err)
		}
	}
	_, examined, err := m.Kept(t.Context(), backend, d, nil, 1e-5)
	if err != nil || examined == 0 || examined == 640 {
		t.Errorf("with little effort, examined %d rows; %v", examined, err)
	}
}
