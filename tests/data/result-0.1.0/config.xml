<HPCPROF>
  <INPUT name="/tmp/demo/t.csv"/>
  <OPTION name="format" value="xml,csv,txt,v4,callgrind"/>
</HPCPROF>
