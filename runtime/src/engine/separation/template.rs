//! All that a lemma with given variables can be made of, and what the samples have taught of it.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::clause::{AtomKind, Language, Literal, Word};

pub type Bits = SmallVec<[u64; 8]>;

/// The literals that a cube over one kind can have.
pub struct CubeSpace {
    pub kind: usize,
    pub literals: Vec<Literal>,
    /// A cube has at least one of these.
    pub anchors: u128,
}

/// What is true in one state at one assignment of the variables.
pub struct Row {
    pub items: Bits,
    /// For each space and each element: the literals that hold of it.
    pub cubes: Vec<SmallVec<[u128; 3]>>,
    pub provisional: bool,
}

pub struct Template {
    pub kinds: Vec<usize>,
    pub items: Vec<Literal>,
    /// The cost of each item. The cheap ones come first.
    pub costs: Vec<u32>,
    pub spaces: Vec<CubeSpace>,
    /// A lemma that is true of the samples is true of each of these.
    pub rows: Vec<Row>,
}

/// The ways to give a word's parameters these variables.
fn placements(word: &Word, kinds: &[usize]) -> impl Iterator<Item = SmallVec<[usize; 4]>> {
    let choices =
        word.atom.kinds.iter().map(|&kind| kinds.iter().positions(move |&own| own == kind));
    // An atom may have been simplified, as to a constant.
    let is_bare = word.cost == 1
        && word.atom.kinds.len() >= 2
        && word.atom.term.args.iter().all(|arg| matches!(arg.op, crate::logic::Op::Var(_)));
    choices.multi_cartesian_product().map(SmallVec::from_vec).filter(
        move |args: &SmallVec<[usize; 4]>| match word.atom.kind {
            AtomKind::Equality if is_bare => args[0] < args[1],
            AtomKind::Order if is_bare => args.iter().all_unique(),
            AtomKind::Ring if is_bare => {
                args.iter().all_unique() && args[0] < args[1] && args[0] < args[2]
            }
            _ => true,
        },
    )
}

impl Template {
    /// `numbers` has the number of each word's atom.
    pub fn new(
        kinds: Vec<usize>,
        language: &Language,
        numbers: &[usize],
        is_integer: &dyn Fn(usize) -> bool,
        cube_literals: usize,
    ) -> Self {
        let literals = |kinds: &[usize]| {
            let placed = language.words.iter().zip(numbers).flat_map(|(word, &atom)| {
                placements(word, kinds).map(move |args| (word, atom, args))
            });
            placed
                .flat_map(|(word, atom, args)| {
                    [false, true].map(|sign| (word, Literal { atom, args: args.clone(), sign }))
                })
                .collect_vec()
        };
        let bounds = |word: &Word, literal: &Literal, var: usize| {
            word.members.iter().any(|&position| literal.args[position] == var)
        };
        let items = literals(&kinds)
            .into_iter()
            .filter(|(word, literal)| word.signs[usize::from(literal.sign)])
            .collect_vec();
        // An integer variable needs a premise that puts it in a set, as Rust cannot range over all.
        let bounding = |var: usize| {
            bits(items.iter().map(|(word, literal)| !literal.sign && bounds(word, literal, var)))
        };
        let rows = kinds.iter().positions(|&kind| is_integer(kind)).map(bounding).collect_vec();

        let witness = kinds.len();
        let space = |kind: usize| {
            let fits = |(word, literal): &(&Word, Literal)| {
                let outer = literal.args.iter().filter(|&&var| var != witness);
                word.is_plain
                    && word.signs[usize::from(!literal.sign)]
                    && literal.args.contains(&witness)
                    && outer.into_iter().all(|&var| language.allows(kinds[var], kind))
            };
            let chosen = literals(&[&kinds[..], &[kind]].concat())
                .into_iter()
                .filter(fits)
                .take(cube_literals)
                .collect_vec();
            let is_anchor = |(word, literal): &(&Word, Literal)| match is_integer(kind) {
                true => literal.sign && bounds(word, literal, witness),
                false => {
                    literal.sign && matches!(word.atom.kind, AtomKind::Relation | AtomKind::Payload)
                }
            };
            let anchors = chosen
                .iter()
                .positions(is_anchor)
                .fold(0, |anchors, position| anchors | 1 << position);
            CubeSpace {
                kind,
                anchors,
                literals: chosen.into_iter().map(|(_, literal)| literal).collect(),
            }
        };
        let spaces = language
            .has_variables
            .iter()
            .positions(|&has| has)
            .map(space)
            .filter(|space| space.anchors != 0)
            .collect_vec();
        Self {
            rows: rows
                .into_iter()
                .map(|items| Row {
                    items,
                    cubes: vec![SmallVec::new(); spaces.len()],
                    provisional: false,
                })
                .collect(),
            costs: items.iter().map(|(word, _)| word.cost).collect(),
            items: items.into_iter().map(|(_, literal)| literal).collect(),
            spaces,
            kinds,
        }
    }

    /// `values` has an element for each variable, and room for one more.
    pub fn row(
        &self,
        sizes: &[u32],
        values: &mut [u32],
        provisional: bool,
        mut holds: impl FnMut(&Literal, &[u32]) -> bool,
    ) -> Row {
        let items = bits(self.items.iter().map(|item| holds(item, values)));
        let of_space = |space: &CubeSpace| {
            let of_element = |element| {
                values[self.kinds.len()] = element;
                space
                    .literals
                    .iter()
                    .rev()
                    .fold(0, |bits, literal| bits << 1 | u128::from(holds(literal, values)))
            };
            (0..sizes[space.kind])
                .map(of_element)
                .filter(|bits| bits & space.anchors != 0)
                .unique()
                .collect()
        };
        Row { items, cubes: self.spaces.iter().map(of_space).collect(), provisional }
    }

    /// How much it takes to read one row.
    pub fn width(&self) -> usize {
        self.items.len() + 3 * self.spaces.iter().map(|space| space.literals.len()).sum::<usize>()
    }
}

pub fn bits(values: impl Iterator<Item = bool>) -> Bits {
    let mut words = Bits::new();
    for (position, value) in values.enumerate() {
        words.resize(position / 64 + 1, 0);
        words[position / 64] |= u64::from(value) << (position % 64);
    }
    words
}
