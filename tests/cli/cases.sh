#!/usr/bin/env bash
# Uses the `gradus` command as a student would. Usage: cases.sh COMMAND CASE
set -euo pipefail

gradus=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
neuron=('tanh(w*x + b)' w=0.5 x=2 b=-1)

fail() {
  printf 'Expected %s, in:\n%s\n' "$1" "${output:0:4000}" >&2
  exit 1
}

# Runs the command with the arguments after $1, which is the exit status that it must give.
run() {
  local status=0
  output=$("$gradus" "${@:2}" 2>&1 </dev/null) || status=$?
  ((status == $1)) || fail "status $1 and not $status"
  [[ $output != *.[ch]pp* ]] || fail "no C++ source"
}

shows() {
  local words
  for words in "$@"; do [[ $output == *"$words"* ]] || fail "'$words'"; done
}

# At x = 3, the expression $1 has the value $2 and the slope $3.
at_three() {
  run 0 explain "y = $1" x=3
  shows " = $2"$'\n\nBackward' "dy/dx = $3   (finite difference $3)"
}

# The expression $1 is refused, with the carets $2 under it and the words $3. Values follow.
refused() {
  run 2 explain "$1" "${@:4}"
  shows $'\n'"  $1"$'\n'"  $2" "$3"
  [[ $output != *"  $2^"* ]] || fail "no more carets"
}

# Prints $1 as many times as $2 says.
repeat() {
  local i
  for ((i = 0; i < $2; ++i)); do printf %s "$1"; done
}

needs() {
  command -v "$1" >/dev/null || exit 77
}

test_explain_shows_rules_and_numbers() {
  run 0 explain "${neuron[@]}"
  shows 'dL/dw += dL/dv1 · x = 1 · 2 = 2' 'dL/dx = 0.5   (finite difference 0.5)'
}

test_operators_bind_as_in_mathematics() {
  at_three '-x^2' -9 -6
  at_three '2*x**2 + 1' 19 12
  at_three '(x - 2)^2^3' 1 8
  at_three '(x - 1)^-1' 0.5 -0.25
  at_three '10 - x - 2' 5 -1
  at_three '36/x/2' 6 -2
  at_three 'ln(exp(2*x)) + cos(pi)' 5 2
}

test_words_may_start_with_a_minus_sign() {
  run 0 explain '-h*o' h=-2 o=-1e1
  shows 'dL/dh = 10 ' 'dL/do = 2 '
}

test_steps_have_names() {
  run 0 explain 'z = w*θ; z = z + θ; y = z^2;' w=2 θ=1
  shows 'z = w · θ = 2' 'paths meet' 'dy/dθ = 18 '
}

test_values_may_be_vectors_and_matrices() {
  run 0 explain 'sum(W @ v)' 'W=[[1, 2], [3, 4]]' 'v=[5,-6]'
  shows 'dL/dW = [[5, -6], [5, -6]]' 'dL/dv = [4, 6]'
  run 0 explain 'dot(mean(W, 0), v)' 'W=[[1,2],[3,4]]' 'v=[2,4]'
  shows 'dL/dv = [2, 3]'
}

test_variables_are_doubles() {
  run 0 explain '(x - 1) * 1e10' x=1.0000000001
  shows '= 1e-10'
}

test_every_listed_function_passes_its_check() {
  run 0 --help
  local name arguments names=${output##*functions:}
  [[ $names == *tanh*transpose* ]] || fail "the functions"
  for name in $names; do
    case $name in
      pow | logaddexp | atan2 | hypot | maximum | minimum | dot | outer) arguments='u, v' ;;
      matmul) arguments='m, v' ;;
      clamp) arguments='u, 0.3, v' ;;
      *) arguments=m ;;
    esac
    run 0 check "$name($arguments)" 'm=[[0.2,0.7],[0.4,0.6]]' 'u=[0.2,0.7]' 'v=[0.6,0.4]'
  done
}

test_check_succeeds_only_on_a_pass() {
  run 0 check "${neuron[@]}"
  shows 'pass. 3 slopes'
  run 1 check 'ln(x)' x=-1
  shows inconclusive
}

test_graph_prints_dot_or_writes_it() {
  run 0 graph "${neuron[@]}" -o "$scratch/y.dot"
  run 0 graph "${neuron[@]}"
  shows digraph tanh "$(<"$scratch/y.dot")"
  run 2 graph "${neuron[@]}" -o "$scratch/y.doc"
  shows '^^^^' '.svg, .png, .pdf or .dot'
}

test_graph_draws_a_picture() {
  needs dot
  run 0 graph "${neuron[@]}" -o "$scratch/y.svg"
  output=$(<"$scratch/y.svg")
  shows '<svg' tanh
}

test_explain_writes_a_page() {
  run 0 explain "${neuron[@]}" --html "$scratch/y.html"
  output=$(<"$scratch/y.html")
  shows '"target":"dL/dw"' '"source":null' 'class Player'
  [[ $output != *'<script src='* && $output != *'<link '* ]] || fail "a page in one file"
  run 2 explain "${neuron[@]}" --html "$scratch/missing/y.html"
  shows 'cannot write'
}

test_step_runs_through_without_a_terminal() {
  run 0 explain "${neuron[@]}"
  local whole=$output
  run 0 explain --step "${neuron[@]}"
  [[ $output == "$whole" ]] || fail "the same text as without --step"
}

test_step_waits_for_keys_on_a_terminal() {
  script --version &>/dev/null || exit 77
  local key screen
  coproc SHELL=$BASH script -qec "${gradus@Q} explain --step ${neuron[*]@Q}" /dev/null
  exec 3<&"${COPROC[0]}" 4>&"${COPROC[1]}"
  output=
  for key in ' ' q; do
    screen=
    until [[ $screen == *'q to stop --' ]]; do
      IFS= read -r -N 1 -u 3
      screen+=$REPLY
    done
    output+=$screen
    printf %s "$key" >&4
  done
  output+=$(cat <&3)
  shows '1. L = tanh'
  [[ $output != *'2. v2'* ]] || fail "a stop before the second step"
}

test_a_mistake_gets_a_caret_and_a_suggestion() {
  refused 'x + tahn(x)' '    ^^^^' 'Did you mean tanh?' x=1
  refused '2*wieght' '  ^^^^^^' 'Did you mean weight?' weight=1
  refused 'w*x' '  ^' 'as in x=1' w=1
  refused 'wx' '^^' 'Did you mean w*x?' w=1 x=2
  refused '2x' ' ^' 'write 2*x' x=1
  refused 'x(x + 1)' '^' 'write x*(...)' x=1
  refused 'sin x' '    ^' 'Write sin(x)' x=1
  refused 'pow(x)' '^^^' 'Write pow(a, b)' x=1
  refused 'exp((x + 1)' '   ^' "Add a ')'" x=1
  refused 'x + 1)' '     ^' 'closes nothing' x=1
  refused 'x +' '   ^' 'found the end' x=1
  refused 'θ − 1' '  ^' 'Type -' θ=1
  refused '2 × x' '  ^' 'Type *' x=1
  refused 'x*1e999' '  ^^^^^' 'does not fit' x=1
  refused '1 + 2' '  ^' 'no variable'
}

test_a_shape_error_points_at_its_operator() {
  refused 'sum(a + b)' '      ^' '[2] and [3]' 'a=[1,2]' 'b=[1,2,3]'
  refused '1 + a @ b' '      ^' '[2] and [3]' 'a=[1,2]' 'b=[1,2,3]'
  refused 'max(x, 0)' '^^^' 'maximum(a, b)' x=1
  refused 'v*v' ' ^' 'sum(...)' 'v=[1,2]'
}

test_a_mistake_in_a_value_gets_a_caret() {
  run 2 check x x=one
  shows $'  x=one\n    ^^^\n'
  run 2 check x 'x=[[1,2],[3]]'
  shows $'  x=[[1,2],[3]]\n           ^\n' 'equally long'
  run 2 check x '[1,2]'
  shows $'  [1,2]\n  ^^^^^\n' 'name=value'
  run 2 check x x=1 x=2
  shows 'already has a value'
  run 2 check x "x=$(repeat '[' 5000)"
  shows 'at most'
  run 0 check x x=1 y=2
  shows "does not use 'y'"
}

test_nesting_has_a_limit_and_length_has_none() {
  run 0 check "$(repeat '(' 200)x$(repeat ')' 200)" x=1
  run 2 check "$(repeat '(' 201)x$(repeat ')' 201)" x=1
  local opening
  for opening in '(' '-' 'x^' 'sin('; do
    run 2 check "$(repeat "$opening" 20000)x" x=1
    shows 'more than 200 deep'
    ((${#output} < 400)) || fail "a short message"
  done
  run 0 graph "x$(repeat +x 20000)" x=1
  shows 20001
}

# Goes to the scratch folder, and writes t.csv with $1 rows. Its label follows from size and coat.
with_table() {
  cd "$scratch"
  awk -v rows="$1" 'BEGIN {
    print "id,size,coat,label"
    for (i = 1; i <= rows; ++i) {
      size = i * 37 % 101
      print i "," size / 10 "," (i % 3 ? "red" : "blue") "," (size > 50 ? "007" : i % 3 ? "1.0" : "-2")
    }
  }' >t.csv
  [[ $("$gradus" train t.csv --target label -o trial --epochs 1 2>&1) != *"rebuild Gradus"* ]] || exit 77
  rm trial
}

# Starts to train with the arguments given, and returns after the first epoch. Sets $job.
train_in_background() {
  : >log
  "$gradus" train t.csv --target label "$@" >log 2>&1 &
  job=$!
  until grep -q '^epoch' log; do kill -0 "$job" && sleep 0.01; done
}

test_train_then_predict() {
  with_table 200
  run 0 train t.csv --target label -o m.safetensors --report r.html --epochs 40
  shows 'classification of "label"' '"id": an identifier' 'epoch 1 ' 'always answering "007"'
  [[ $(echo *) == "m.safetensors r.html t.csv" ]] || fail "no other file"
  printf 'Coat;Size\nred;9,5\nred;1\nblue;1\n' >new.csv
  run 0 predict m.safetensors new.csv
  shows $'prediction,P(-2),P(1.0),P(007)\n007,' $'\n1.0,' $'\n-2,'
  run 0 predict m.safetensors <(printf 'coat,size\ngreen,9\n')
  shows '"green"' $'\n007,'
  run 2 predict m.safetensors <(printf 'size\n9\n')
  shows 'lacks the column "coat"'
  run 0 inspect m.safetensors
  shows '0.weight  f32   [64, 3]' 'predicts "label"'
  run 0 inspect t.csv
  shows '200 rows of 4 columns' '"red", "blue"'
}

test_train_follows_its_flags() {
  with_table 50
  local flags=(t.csv --target label --task regression --layers '5,3' --activation tanh --optimizer sgd
    --lr 0.01 --batch-size 7 --epochs 2 --ignore coat --keep id)
  run 0 train "${flags[@]}" -o a --seed 1
  shows regression '2-5-3-1 with tanh, by sgd at a rate of 0.01 in batches of 7' ' of 2,' '"id", "size"'
  run 0 train "${flags[@]}" -o b --seed 1
  run 0 train "${flags[@]}" -o c --seed 2
  if ! cmp -s a b || cmp -s a c; then fail "a model that depends on the seed alone"; fi
}

test_train_refuses_before_it_starts() {
  with_table 50
  run 2 train t.csv --target labl -o m
  shows 'no column "labl"' '"label"'
  run 2 train t.csv --target label -o ./t.csv
  shows 'it is the table'
  run 2 train t.csv --target label -o m --report m
  shows 'two purposes'
  run 2 train t.csv --target label -o nowhere/m
  shows 'No such file'
  run 2 train t.csv --target label -o m --seed -1
  shows --seed
  run 2 inspect <(head -c 17000000 /dev/zero | tr '\0' x)
  shows 'more than 16 MiB'
  [[ $(echo *) == t.csv ]] || fail "no new file"
}

test_an_interrupted_run_resumes_with_the_same_bits() {
  with_table 1000
  local slow=(--layers '256,256' --batch-size 2) status=0 epochs
  train_in_background -o m "${slow[@]}"
  kill -INT "$job"
  wait "$job" || status=$?
  output=$(<log)
  ((status == 130)) || fail "status 130 and not $status"
  shows --resume
  run 0 predict m.checkpoint t.csv
  run 2 train t.csv --target label -o m "${slow[@]}" --resume --seed 1
  shows 'the seed "0", not "1"'
  epochs=$(awk '/^epoch/ { last = $2 } END { print last + 1 }' log)
  run 0 train t.csv --target label -o m "${slow[@]}" --resume --epochs "$epochs"
  shows 'resumed     after epoch'
  run 0 train t.csv --target label -o unbroken "${slow[@]}" --epochs "$epochs"
  cmp -s m unbroken || fail "the model of an unbroken run"

  train_in_background -o m "${slow[@]}"
  kill -KILL "$job"
  wait "$job" || true
  cmp -s m unbroken || fail "the earlier model, whole"
}

test_wrong_usage_is_a_mistake() {
  run 2
  shows explain check graph train predict inspect
  run 2 explain
  shows 'expression is required'
  run 2 check x x=1 --step
}

"$2"
