package orient

import (
	"io"
	"time"
)

// Settings is everything that can be chosen about a job. The zero value gives the command's defaults, and a job
// passes over the settings that it has no use for. Where zero is itself a choice the field is a pointer, which is nil
// if the setting is not given:
//
//	orient.Settings{Init: "exact", Epochs: new(0)}
//
// Each field with a help tag is also known by a name, which is that of its flag: WeightDecay is "weight-decay".
// See [AllSettings]. The blank fields are headings.
type Settings struct {
	_         struct{}  `subject:"Data"`
	Test      string    `help:"a <FILE> of test rows"`
	Label     string    `help:"the class <COLUMN>: a name, a number from 1, or none (default the last, or the model's)"`
	Ignore    []string  `help:"<COLUMNS> to drop, by name or number"`
	Use       []string  `help:"<COLUMNS> to keep although they look like an index or an ID"`
	Text      []string  `help:"<COLUMNS> to read as categories even if they hold numbers"`
	Missing   []string  `help:"further <WORDS> that mark a missing value, such as -999"`
	Format    string    `help:"the <FORMAT>: csv, arff, libsvm, xlsx, parquet, npz or npy (default detected)"`
	Delimiter string    `help:"<MARK> between cells: comma, semicolon, tab, space or a character (default detected)"`
	Decimal   string    `help:"the decimal <MARK>: point or comma (default detected)"`
	Dates     string    `help:"the <ORDER> in dates such as 02/03/2024: day-first or month-first (default detected)"`
	Quote     string    `help:"the <KIND> of quotes round cells: double, single or none (default either)"`
	Encoding  string    `help:"the text's <ENCODING>, such as shift_jis (default UTF-8, UTF-16 or Windows-1252)"`
	Header    bool      `help:"the first row names the columns (default detected)"`
	NoHeader  bool      `help:"the first row is data"`
	Skip      int       `help:"pass over the first <N> lines of the data"`
	Sheet     string    `help:"the <SHEET> of an xlsx file, by name or number (default the first)"`
	Columns   []string  `help:"the <NAMES> of an imported model's inputs, in order (default x1, x2, ...)"`
	Classes   []string  `help:"the <NAMES> of an imported model's classes, in order (default its own, or 0, 1, ...)"`
	Stdin     io.Reader // what the Source "-" reads; os.Stdin if nil

	_           struct{} `subject:"Network"`
	Single      bool     `help:"train one network, which is quicker than a table's default blend of several"`
	Init        string   `help:"the starting <WEIGHTS>: exact, soft or random (default by the data)"`
	From        string   `help:"start from the weights of a saved <MODEL>"`
	Arch        string   `help:"all the <WIDTHS> from input to output, such as 4-12-256-8"`
	Layers      int      `help:"<N> layers, 3 or 4, for an exact or soft start (default 3)"`
	Activation  string   `help:"the hidden layers' <FUNCTION>: tanh, hardtanh, relu or sigmoid (default tanh)"`
	Beta        float32  `help:"<GAIN> of the hidden layers, or of exact planes (default 1, or from the margin)"`
	Standardise bool     `help:"give each column its own scale, for columns in different units"`
	Perturb     float64  `help:"disturb the starting weights so that each unit's input moves by about <SIZE>"`
	Seed        *uint64  `help:"the <SEED> of the weights, the split, the order of the rows, dropout and noise (default 1)"`

	_         struct{} `subject:"Planes"`
	Planes    string   `help:"take the planes from a table in <FILE>: a weight for each input, then the offset"`
	Complete  bool     `help:"add planes where the given ones leave classes together"`
	Method    string   `help:"the <WAY> to find planes: auto, margin, gaps, anneal, midpoint or random (default auto)"`
	MaxPlanes int      `help:"stop the search at <N> planes (default 4096)"`
	Prune     bool     `help:"drop found planes that no training row needs: smaller, but less accurate on unseen rows"`
	Regions   int      `help:"the <K> of the paper's level-2 estimate (default the fewest of 2^inputs clusters each)"`

	_           struct{} `subject:"Training"`
	Epochs      *int     `help:"<N> passes over the rows; 0 is allowed (default by start and rows)"`
	Steps       int      `help:"<N> steps in all, in place of whole epochs"`
	Sparse      string   `help:"<WHEN> to skip the silent units of a wide layer: auto, on or off (default auto)"`
	Batch       int      `help:"<N> rows in a step (default by start)"`
	Loss        string   `help:"the <LOSS>: cross-entropy, or mse on tanh outputs (default cross-entropy)"`
	Optimizer   string   `help:"the <METHOD>: adam or sgd (default adam)"`
	LR          float32  `help:"learning <RATE> of every layer, before cosine decay (default by layer)"`
	Momentum    *float64 `help:"SGD's momentum or Adam's beta1, a <FRACTION> (default 0.9)"`
	WeightDecay *float64 `help:"<RATE> of decoupled weight decay (default by start)"`
	Dropout     float32  `help:"drop each hidden unit with the probability <P> while training"`
	Noise       float32  `help:"add normal noise of deviation <SIZE> to the scaled inputs while training"`
	ClassWeight []string `help:"the <WEIGHTS> of classes in the loss: balanced, or as in A=2,B=1 (default 1 each)"`
	Validation  *float64 `help:"<FRACTION> of the rows held out to choose the best epoch"`
	Patience    *int     `help:"stop after <N> epochs with no better validation score"`

	_         struct{} `subject:"Experiment"`
	Seeds     int      `help:"repeat with <N> seeds, counted up from the first (default 1)"`
	Folds     int      `help:"cross-validate on <K> folds of the training rows (default 5 without test rows)"`
	Construct bool     `help:"rank the exact construction too"`
	Effort    float64  `help:"<FACTOR> on the work allowed for proofs and searches among rows (default 1)"`
	Depth     int      `help:"<N> levels of the tree (default 2, or as many as the branches list)"`
	Branches  []int    `help:"<COUNTS> of branches: one for all levels, or one for each, as in 3,5 (default 4)"`

	_             struct{} `subject:"Output"`
	Out           string   `help:"save the model to <FILE>"`
	PlanesOut     string   `help:"write the planes, in the data's units, to <FILE> as CSV"`
	Report        string   `help:"write a page of plots to <FILE.html>"`
	Metrics       string   `help:"write a line of JSON to <FILE> for each epoch, and every 10 s within one"`
	Explain       bool     `help:"add each row's code, cluster, confidence and nearest plane"`
	Probabilities bool     `help:"add each class's probability"`
	Keep          []string `help:"<COLUMNS> of the data to add as they were typed, such as an ID"`
	Importance    bool     `help:"measure how much worse the model does with each column shuffled"`
	Time          bool     `help:"also give the rows classified a second, not counting reading them"`

	_               struct{}       `subject:"Long runs"`
	Checkpoint      string         `help:"keep the state of the run in <FILE>"`
	CheckpointEvery *time.Duration `help:"<TIME> between checkpoints (default 30s)"`
	Resume          bool           `help:"continue from the checkpoint, if there is one"`
	Distributed     bool           `help:"share each batch among the ranks that mpirun or srun started"`

	_        struct{} `subject:"Device"`
	Device   string   `help:"the <DEVICE>: auto, cpu, cuda, cuda:N or tape (default auto: a GPU if one works)"`
	Threads  int      `help:"use at most <N> CPU threads (default all)"`
	Kernels  string   `help:"the CPU's <KERNELS>: avx512, avx2, neon or go (default the fastest)"`
	TF32     bool     `help:"on a GPU, let cuBLAS round large products to TF32"`
	NoCublas bool     `help:"on a GPU, use only orient's own kernels"`
}

// or returns a setting that was given, and otherwise the fallback.
func or[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}

func (s Settings) seed() uint64 { return or(s.Seed, 1) }
