import Lean
/-! The judge of users' proofs. It reads their compiled modules as data, and sends every constant
through the kernel again, on top of a statement that has just been generated. -/
open Lean

structure Job where
  goal : String
  proof : String
  /-- The compiled files of the proof and of the user's modules that it imports. -/
  files : Array String
  /-- What those import of the toolchain. -/
  imports : Array String
  deriving FromJson

partial def axiomsOf (env : Kernel.Environment) (name : Name) : StateM (NameSet × Array Name) Unit := do
  if (← get).1.contains name then return
  modify fun (seen, found) => (seen.insert name, found)
  let some info := env.find? name | return
  if info matches .axiomInfo _ then modify fun (seen, found) => (seen, found.push name)
  for used in info.getUsedConstantsAsSet do axiomsOf env used

def judge (env : Kernel.Environment) (job : Job) : Json :=
  match env.find? job.proof.toName with
  | some (.thmInfo proof) =>
    if proof.type != .const job.goal.toName [] then "wrong_statement" else
    let used := (axiomsOf env proof.name |>.run ({}, #[])).2.2
    let extra := used.filter (![``propext, ``Classical.choice, ``Quot.sound].contains ·)
    if extra.isEmpty then "proved" else Json.mkObj [("extra_axioms", toJson (extra.map toString))]
  | _ => "missing"

def replay (statement : Name) (jobs : Array Job) : IO (Array Json) := do
  let modules := #[statement] ++ (jobs.flatMap (·.imports)).map String.toName
  let trusted ← importModules (modules.map ({ module := · })) {}
  let mut fresh : Std.HashMap Name ConstantInfo := {}
  let files : Array String := jobs.flatMap (·.files)
  for file in files do
    for constant in (← readModuleData ⟨file⟩).1.constants do
      -- A name of the statement always keeps its own meaning.
      unless trusted.contains constant.name do fresh := fresh.insertIfNew constant.name constant
  match ← (trusted.replay fresh).toBaseIO with
  | .ok env => return jobs.map (judge env.toKernelEnv)
  | .error _ => return jobs.map fun _ => "kernel_rejected"

def main (arguments : List String) : IO Unit := do
  let [statement, jobs] := arguments | throw (.userError "usage: MODULE JOBS")
  initSearchPath (← getBuildDir)
  let jobs : Array Job ← IO.ofExcept (Json.parse jobs >>= fromJson?)
  IO.println (toJson (← replay statement.toName jobs)).compress
