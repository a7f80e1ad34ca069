#!/usr/bin/env bash
# Trains and reports the papers' studies. `make reproduce-paper` calls it and sets its variables.
set -euo pipefail

if [[ -z ${SCALE:-} ]]; then
  SCALE=$(python -c 'import torch; print("paper" if torch.cuda.is_available() else "cpu")')
fi
# One number is a count of seeds. A list names them.
[[ $SEEDS == *,* ]] && seeds=$SEEDS || seeds="range(0,$SEEDS)"
arguments=("workspace=$WORKSPACE" "scale=$SCALE" "seed=$seeds" "$@")
[[ -z ${DATA:-} ]] || arguments+=("data.root=$DATA")
[[ -z ${GC10:-} ]] || arguments+=("roots.gc10_det=$GC10")
[[ $STUDIES != all ]] || STUDIES=efc_ablation,epsc_ablation,efc_attention,efc_comparison,epsc_comparison
read -ra studies <<<"${STUDIES//,/ }"

echo "Reproducing ${studies[*]} at scale=$SCALE."
for study in "${studies[@]}"; do
  defect-lab train -m "study=$study" "${arguments[@]}" dry_run=true
done

# A failed cell stays visible in its report, and does not hold up the other studies.
status=0
for study in "${studies[@]}"; do
  for verb in train report; do
    defect-lab "$verb" "study=$study" "${arguments[@]}" || status=$?
    ((status < 128)) || exit "$status"
  done
done
exit "$status"
