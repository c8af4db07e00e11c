//! The cheapest lemma that is true on the samples and false on a given state.

use itertools::Itertools;
use quorate_dsl::ir::Ty;
use rustc_hash::FxHashMap;

use super::cover::Cover;
use super::template::{Row, Template};
use crate::clause::{Draft, Language};
use crate::lower::System;
use crate::samples::{Batch, Samples};

/// How large a lemma may be, apart from its cost.
#[derive(Clone, Copy)]
pub struct Caps {
    pub variables: usize,
    pub items: usize,
    /// The items and the literals of the cube together.
    pub literals: usize,
    pub cube: usize,
}

pub struct Separator<'a> {
    system: &'a System,
    language: Language,
    numbers: Vec<usize>,
    cube_literals: usize,
    /// By the kinds of their variables.
    templates: FxHashMap<Vec<usize>, Template>,
}

/// A state to separate, with its rows for each template that has been tried.
pub struct Target {
    state: Batch,
    rows: FxHashMap<Vec<usize>, Vec<Row>>,
}

impl Target {
    pub fn new(state: Batch) -> Self {
        Self { state, rows: FxHashMap::default() }
    }
}

impl<'a> Separator<'a> {
    pub fn new(system: &'a System, samples: &mut Samples, is_wide: bool) -> Self {
        let language = Language::new(system, is_wide);
        let numbers = language.words.iter().map(|word| samples.intern(word.atom.clone())).collect();
        Self {
            system,
            language,
            numbers,
            cube_literals: if is_wide { 128 } else { 64 },
            templates: FxHashMap::default(),
        }
    }

    pub fn forget_provisional(&mut self) {
        self.templates
            .values_mut()
            .for_each(|template| template.rows.retain(|row| !row.provisional));
    }

    /// Each way to add a literal to the cube of a lemma that leaves it true on the samples, and makes it
    /// false on the target.
    pub fn strengthen(
        &self,
        samples: &mut Samples,
        target: &mut Target,
        draft: &Draft,
    ) -> Vec<Draft> {
        let Some(((kind, cube), template)) =
            draft.cube.as_ref().zip(self.templates.get(&draft.kinds))
        else {
            return Vec::new();
        };
        let literals = template
            .spaces
            .iter()
            .filter(|space| space.kind == *kind)
            .flat_map(|space| &space.literals);
        let stronger = literals.map(|literal| {
            let cube = cube
                .iter()
                .chain([literal])
                .cloned()
                .sorted_by_key(|l| (!l.sign, l.atom, l.args.clone()))
                .collect();
            Draft { cube: Some((*kind, cube)), ..draft.clone() }
        });
        stronger
            .filter(|draft| {
                samples.excludes(draft, &mut target.state) && samples.refute(draft).is_none()
            })
            .collect()
    }

    /// A lemma of this cost. Each variable costs 1, and a cube 1 more than its literals.
    pub fn separate(
        &mut self,
        samples: &mut Samples,
        target: &mut Target,
        (cost, caps): (u32, Caps),
        is_usable: &dyn Fn(&Samples, &Draft) -> bool,
        allowance: &mut u64,
    ) -> Option<Draft> {
        let sizes = target.state.sizes.clone();
        let kinds = self.language.has_variables.iter().positions(|&has| has).collect_vec();
        for (cube, variables) in
            [0].into_iter().chain(2..=caps.cube).cartesian_product((0..=caps.variables).rev())
        {
            let spent = variables + if cube == 0 { 0 } else { cube + 1 };
            let Some(budget) =
                cost.checked_sub(spent as u32).filter(|&budget| budget > 0 || cube > 0)
            else {
                continue;
            };
            let fits = |kinds: &Vec<usize>| {
                kinds.iter().dedup_with_count().all(|(count, &kind)| count as u32 <= sizes[kind])
            };
            for kinds in kinds.iter().copied().combinations_with_replacement(variables).filter(fits)
            {
                *allowance = allowance.saturating_sub(100);
                let is_integer = |kind: usize| matches!(self.system.kinds[kind], Ty::Int(_));
                let template = self.templates.entry(kinds.clone()).or_insert_with(|| {
                    let template = Template::new(
                        kinds.clone(),
                        &self.language,
                        &self.numbers,
                        &is_integer,
                        self.cube_literals,
                    );
                    *allowance = allowance.saturating_sub(100 * template.width() as u64);
                    template
                });
                // The variables of a kind can be renamed, so they may as well increase.
                let rows = target.rows.entry(kinds).or_insert_with_key(|kinds| {
                    let choices = kinds
                        .iter()
                        .dedup_with_count()
                        .map(|(count, &kind)| (0..sizes[kind]).combinations(count));
                    let row = |values: Vec<Vec<u32>>| {
                        *allowance = allowance.saturating_sub(2 * template.width() as u64);
                        let mut values = values.into_iter().flatten().chain([0]).collect_vec();
                        template.row(&sizes, &mut values, false, |literal, values| {
                            samples.holds(&mut target.state, literal, values)
                        })
                    };
                    choices.multi_cartesian_product().map(row).collect()
                });
                let mut judge = |template: &Template, draft: &Draft| match samples.refute(draft) {
                    None => Ok(is_usable(samples, draft)),
                    Some(mut refutation) => {
                        let (sizes, holds) = samples.reader(&refutation);
                        Err(template.row(
                            &sizes,
                            &mut refutation.values,
                            refutation.provisional,
                            holds,
                        ))
                    }
                };
                for target in &*rows {
                    let mut cover = Cover {
                        template,
                        target,
                        cube,
                        judge: &mut judge,
                        allowance,
                        chosen: Vec::new(),
                        deferred: Vec::new(),
                    };
                    let found = cover.search(budget, caps.items.min(caps.literals - cube));
                    if found.is_some() || *allowance == 0 {
                        return found;
                    }
                }
            }
        }
        None
    }
}
