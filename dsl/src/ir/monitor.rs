//! Temporal properties that finite runs break, as plain invariants of a larger state.

use std::sync::Arc;

use super::{
    Arith, Chain, Compare, DataTy, Expr, Field, IntTy, Kind, Local, Model, Place, Projection, Ty,
    Variant,
};

impl Model {
    /// The model of a file with only this property, and for each chain a count of the moments that have passed.
    pub fn monitored(&self, property: usize, chains: &[Chain]) -> Self {
        let (mut model, width) = (self.clone(), self.state.fields().len());
        let mut property = model.properties.swap_remove(property);
        let tests = property.temporal.take().expect("it is temporal").tests;
        let stage = Ty::Int(IntTy::NAT);
        let own = self.state.fields().iter().map(|field| (field.name.clone(), field.ty.clone()));
        let added = (1..=chains.len()).map(|number| (format!("stage#{number}"), stage.clone()));
        let fields = own.chain(added).map(|(name, ty)| Field { name, doc: "", ty, rate: None });
        let data = self.state.as_data().expect("the state is a struct");
        let variants = vec![Variant { fields: fields.collect(), ..data.variants[0] }];
        model.state = Ty::Data(Arc::new(DataTy { variants, ..**data }));

        let root = Local { id: Local::STATE, name: "self".into(), ty: model.state.clone() };
        let field = |index| Place { root: root.clone(), path: vec![Projection::Field(0, index)] };
        let (mut updates, mut is_unbroken) = (Vec::new(), Expr::bool(true));
        for (place, chain) in (width..).map(field).zip(chains) {
            let is_at =
                |count: usize| place.read().compare(Compare::Eq, Expr::int(count as i128, &stage));
            for (count, moment) in chain.moments.iter().enumerate() {
                let is_due = moment.now.iter().fold(is_at(count), |all, &(test, truth)| {
                    let body = tests[test].body.clone();
                    all.and(if truth { body } else { body.negate() })
                });
                let next = place.read().arith(Arith::Add, Expr::int(1, &stage));
                let advance = Expr::statement(Kind::Assign(place.clone(), next));
                updates.push((count == 0, is_due.branch(advance, Expr::unit())));
            }
            is_unbroken = is_unbroken.and(is_at(chain.moments.len()).negate());
        }
        let set = |value| Expr::statement(Kind::Let(root.clone(), value));
        let values = (0..width).map(|index| field(index).read());
        let values = values.chain(chains.iter().map(|_| Expr::int(0, &stage))).collect();
        let start = [
            set(self.init.body.clone()),
            set(Expr::new(Kind::Construct(0, values), model.state.clone())),
        ];
        let all = updates.iter().map(|(_, update)| update.clone());
        model.init.body =
            Expr::block(start.into_iter().chain(all).chain([Expr::local(&root)]).collect());
        for action in &mut model.actions {
            let later =
                updates.iter().filter(|(is_first, _)| !is_first).map(|(_, update)| update.clone());
            action.routine.body =
                Expr::block([action.routine.body.clone()].into_iter().chain(later).collect());
        }
        property.routine.body = is_unbroken;
        model.properties = vec![property];
        model
    }
}
