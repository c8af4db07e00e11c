//! The search for items that are false on one row and of which some is true on every other.
//!
//! It branches on the items of the row that has fewest. It never branches on cubes: a row that no
//! item meets is left to the cube, and narrows the cubes that are still possible.

use itertools::Itertools;
use smallvec::SmallVec;

use super::template::{Bits, Row, Template};
use crate::clause::Draft;
use crate::samples::ones;

/// Gives a row that refutes the draft, or says whether to take it.
pub type Judge<'a> = dyn FnMut(&Template, &Draft) -> Result<bool, Row> + 'a;

/// A literal that a cube is built around, and the others that can still go with it.
#[derive(Clone, Copy)]
struct Anchor {
    space: usize,
    literal: u128,
    partners: u128,
}

type Anchors = SmallVec<[Anchor; 8]>;

pub struct Cover<'a, 'j> {
    pub template: &'a mut Template,
    /// The row on which the lemma must be false.
    pub target: &'a Row,
    /// The number of literals in the cube, or 0 for none.
    pub cube: usize,
    pub judge: &'a mut Judge<'j>,
    /// The work that is left. The search gives up at zero.
    pub allowance: &'a mut u64,
    pub chosen: Vec<usize>,
    /// The rows that are left to the cube.
    pub deferred: Vec<u32>,
}

/// One node of the search.
struct Branch {
    allowed: Bits,
    anchors: Anchors,
    /// The rows that no chosen item meets and that an allowed one does.
    open: Vec<u32>,
    /// The one of those with fewest allowed items, and their number.
    hardest: (u32, u32),
    /// Whether the next item has to meet every open row.
    is_last: bool,
}

/// The literals that hold together with these, of some element.
#[inline(always)]
fn companions(elements: &[u128], literals: u128) -> u128 {
    elements
        .iter()
        .fold(0, |all, &holding| if holding & literals == literals { all | holding } else { all })
}

impl Cover<'_, '_> {
    pub fn search(&mut self, budget: u32, items: usize) -> Option<Draft> {
        let spaces = self.template.spaces.iter().enumerate().filter(|_| self.cube > 0);
        let anchors: Anchors = spaces
            .flat_map(|(space, own)| {
                ones(own.anchors).map(move |position| Anchor {
                    space,
                    literal: 1 << position,
                    partners: u128::MAX >> (128 - own.literals.len()),
                })
            })
            .collect();
        if self.cube > 0 && anchors.is_empty() {
            return None;
        }
        self.descend(
            &[],
            0,
            &self.target.items.iter().map(|word| !word).collect(),
            &anchors,
            budget,
            items,
        )
    }

    /// `rows` were open before the last item was chosen, and no row from `seen` on has been looked at.
    fn descend(
        &mut self,
        rows: &[u32],
        mut seen: usize,
        allowed: &Bits,
        anchors: &Anchors,
        budget: u32,
        items: usize,
    ) -> Option<Draft> {
        *self.allowance = self
            .allowance
            .checked_sub(20 + rows.len() as u64)
            .or_else(|| (*self.allowance = 0, None).1)?;
        let affordable = if items == 0 {
            0
        } else {
            self.template.costs.partition_point(|&cost| cost <= budget)
        };
        let mut allowed: Bits = allowed[..affordable.div_ceil(64).min(allowed.len())].into();
        if let Some(last) = allowed.get_mut(affordable / 64) {
            *last &= (1 << (affordable % 64)) - 1;
        }
        let is_last = self.cube == 0 && (budget == 1 || items == 1);
        let mut branch = Branch {
            allowed,
            anchors: anchors.clone(),
            open: Vec::new(),
            hardest: (0, u32::MAX),
            is_last,
        };
        let meets = |row: &Row, item: usize| row.items[item / 64] >> (item % 64) & 1 == 1;
        let latest = self.chosen.last().copied();
        for &row in rows {
            if latest.is_none_or(|item| !meets(&self.template.rows[row as usize], item)) {
                self.take(&mut branch, row)?;
            }
        }
        loop {
            for row in seen..self.template.rows.len() {
                if !self.chosen.iter().any(|&item| meets(&self.template.rows[row], item)) {
                    self.take(&mut branch, row as u32)?;
                }
            }
            *self.allowance =
                self.allowance.saturating_sub((self.template.rows.len() - seen) as u64);
            seen = self.template.rows.len();
            if branch.open.is_empty() {
                let draft = self.draft(&branch.anchors)?;
                match (self.judge)(self.template, &draft) {
                    Ok(is_taken) => return is_taken.then_some(draft),
                    Err(row) => self.template.rows.push(row),
                }
                *self.allowance = self.allowance.saturating_sub(10 * self.template.width() as u64);
                continue;
            }
            let hardest = &self.template.rows[branch.hardest.0 as usize].items;
            let choices = branch
                .allowed
                .iter()
                .zip(hardest)
                .enumerate()
                .flat_map(|(w, (a, b))| ones((a & b).into()).map(move |bit| 64 * w + bit));
            for item in choices.collect::<SmallVec<[usize; 32]>>() {
                branch.allowed[item / 64] &= !(1 << (item % 64));
                let deferred = self.deferred.len();
                self.chosen.push(item);
                let found = self.descend(
                    &branch.open,
                    seen,
                    &branch.allowed,
                    &branch.anchors,
                    budget - self.template.costs[item],
                    items - 1,
                );
                if found.is_some() || *self.allowance == 0 {
                    return found;
                }
                self.chosen.pop();
                self.deferred.truncate(deferred);
            }
            // No item is left for the hardest row, so it goes to the cube.
            branch.hardest.1 = u32::MAX;
            *self.allowance = self.allowance.saturating_sub(branch.open.len() as u64);
            for row in std::mem::take(&mut branch.open) {
                self.take(&mut branch, row)?;
            }
        }
    }

    /// Deals with a row that no chosen item meets. `None` if nothing can meet it.
    #[inline(always)]
    fn take(&mut self, branch: &mut Branch, index: u32) -> Option<()> {
        let row = &self.template.rows[index as usize];
        let count: u32 =
            branch.allowed.iter().zip(&row.items).map(|(a, b)| (a & b).count_ones()).sum();
        if count > 0 {
            branch.open.push(index);
            if count < branch.hardest.1 {
                branch.hardest = (index, count);
            }
            if branch.is_last {
                branch
                    .allowed
                    .iter_mut()
                    .zip(&row.items)
                    .for_each(|(allowed, item)| *allowed &= item);
            }
            return Some(());
        }
        self.deferred.push(index);
        branch.anchors.retain(|anchor| {
            anchor.partners &= companions(&row.cubes[anchor.space], anchor.literal);
            // Even all its partners together must be false on the target.
            anchor.partners != 0
                && companions(&self.target.cubes[anchor.space], anchor.partners) == 0
        });
        (!branch.anchors.is_empty()).then_some(())
    }

    /// The chosen items, with a cube that is false on the target and true on the deferred rows.
    fn draft(&mut self, anchors: &Anchors) -> Option<Draft> {
        let template = &*self.template;
        let cube = match self.cube {
            0 => None,
            size => {
                *self.allowance = self.allowance.saturating_sub(
                    anchors.iter().map(|a| u64::from(a.partners.count_ones())).sum(),
                );
                let (space, literals) = anchors.iter().find_map(|a| {
                    Some((
                        a.space,
                        self.complete(a.space, a.literal, a.partners & !a.literal, size - 1)?,
                    ))
                })?;
                let space = &template.spaces[space];
                Some((
                    space.kind,
                    ones(literals)
                        .map(|position| space.literals[position].clone())
                        .sorted_by_key(|l| !l.sign)
                        .collect(),
                ))
            }
        };
        Some(Draft {
            kinds: template.kinds.clone(),
            literals: self.chosen.iter().map(|&item| template.items[item].clone()).collect(),
            cube,
        })
    }

    /// Adds `missing` more of the partners to a cube.
    fn complete(&self, space: usize, cube: u128, partners: u128, missing: usize) -> Option<u128> {
        if missing == 1 {
            return ones(partners & !companions(&self.target.cubes[space], cube))
                .next()
                .map(|last| cube | 1 << last);
        }
        ones(partners).find_map(|next| {
            let cube = cube | 1 << next;
            let mut later = partners & (u128::MAX << next << 1);
            if missing == 2 {
                later &= !companions(&self.target.cubes[space], cube);
            }
            for &row in &self.deferred {
                if later == 0 {
                    return None;
                }
                later &= companions(&self.template.rows[row as usize].cubes[space], cube);
            }
            self.complete(space, cube, later, missing - 1)
        })
    }
}
