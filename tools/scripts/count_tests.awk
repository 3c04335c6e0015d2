# Sums the test cases in Meson's test logs. A program that doctest does not account for counts as one case.

function close_program() {
  if (result == "") return
  if (result !~ /exit status (0|77)$/) failed += (own_failures == 0)
  else if (!counted && result ~ /77$/) skipped++
  else if (!counted) passed++
  result = ""
  counted = own_failures = 0
}

/^=+ [0-9]+\/[0-9]+ =+$/ { close_program() }
/^result: / && result == "" { result = $0 }

# [doctest] test cases: 5 | 4 passed | 1 failed | 2 skipped
/^\[doctest\] test cases:/ {
  counted = 1
  passed += $6
  failed += own_failures = $9
  skipped += $12
}

END {
  close_program()
  printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
}
