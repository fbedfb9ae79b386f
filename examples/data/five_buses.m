function mpc = five_buses
% A made-up grid for the examples. The cheap generator at bus 10 is held back by the rating of the line to bus 20.
mpc.version = '2';
mpc.baseMVA = 100;

% bus type  Pd  Qd Gs Bs area Vm Va baseKV zone Vmax Vmin
mpc.bus = [
   10    3   0   0  0  0    1  1  0    220    1 1.08 0.92;
   20    1 140  45  0 12    1  1  0    220    1 1.08 0.92;
   30    2  35  10  0  0    1  1  0    220    1 1.08 0.92;
   40    1  85  30  2  0    1  1  0    110    1 1.08 0.92;
   50    2  20   5  0  0    1  1  0    110    1 1.08 0.92;
];

% bus Pg Qg Qmax Qmin Vg mBase status Pmax Pmin
mpc.gen = [
   10  0  0  150 -100  1   100      1  320   20;
   30  0  0   80  -60  1   100      1  150   10;
   50  0  0   50  -30  1   100      1   90    0;
];

% kind startup shutdown n    c2 c1  c0
mpc.gencost = [
     2       0        0 3 0.012 14 180;
     2       0        0 3 0.035 27  90;
     2       0        0 3 0.060 33  40;
];

% from to     r     x    b rateA rateB rateC ratio angle status angmin angmax
mpc.branch = [
    10 20 0.008 0.055 0.09   130     0     0  0        0      1    -30     30;
    10 30 0.015 0.095 0.14   160     0     0  0        0      1    -30     30;
    20 30 0.011 0.070 0.10     0     0     0  0        0      1    -30     30;
    20 40 0.002 0.085 0       90     0     0  0.98     0      1    -30     30;
    30 50 0.002 0.110 0       90     0     0  1.01    -2      1    -30     30;
    40 50 0.030 0.120 0.02    70     0     0  0        0      1    -30     30;
];
