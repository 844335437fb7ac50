<HPCPROF>
<TITLE name="t"/><PATH name="/tmp" viewname="v"/><REPLACE in="a" out="b"/><STRUCTURE name="s"/>
<INPUT name="store"/>
<OPTION name="D1" value="32K,8,64"/><OPTION name="ranks" value="0,4-7"/>
<OPTION name="weight" value="a=2/3"/><OPTION name="scale" value="0.25"/>
<OPTION name="mmu" value="250,1s"/><OPTION name="category" value="MPI=libnet*"/>
<OPTION name="replace-path" value="a\=b=c"/><OPTION name="analysis" value="cache,reuse"/>
<OPTION name="derive" value="x=max($1, -2.5e3) ^ 2 / (&quot;a b&quot; + loads)"/>
<METRIC name="m" sortBy="true"><FILE name="store" select="1"/></METRIC>
<METRIC name="n" percent="false"><COMPUTE><math>
<apply><divide/><ci>m</ci><apply><minus/><cn>2</cn></apply></apply>
</math></COMPUTE></METRIC>
</HPCPROF>
