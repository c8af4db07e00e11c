section
open Lean Elab Command

structure Quorate.Job where
  name : String
  attempts : Array String
  deriving FromJson

/-- Whether the text declares `name` with the standard axioms. It is rolled back either way. -/
def Quorate.attempt (name : Name) (text : String) : CommandElabM Bool := do
  let saved ← get
  try
    let .ok command := Parser.runParserCategory (← getEnv) `command text | return false
    elabCommand command
    if (← get).messages.hasErrors || !(← getEnv).contains name then return false
    return (← collectAxioms name).all [``propext, ``Classical.choice, ``Quot.sound].contains
  catch _ => return false
  finally set saved

/-- Lean buffers its messages, so each result goes to a file at once, where it outlasts a kill. -/
def Quorate.climb (tryAll : Bool) : CommandElabM Unit := do
  let jobs : Array Quorate.Job ← IO.ofExcept (Json.parse (← IO.FS.readFile "jobs.json") >>= fromJson?)
  let report (line : Json) : IO Unit :=
    IO.FS.withFile "report.jsonl" .append (·.putStrLn line.compress)
  for job in jobs do
    report "started"
    for text in job.attempts do
      let start ← IO.monoMsNow
      let closed ← Quorate.attempt job.name.toName text
      report (Json.mkObj [("tried", toJson (closed, (← IO.monoMsNow) - start))])
      if closed && !tryAll then break
  report "finished"

end
set_option Elab.async false
